// What the frontier's benchmarks share.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace seine::bench {

// URLs of about 75 bytes, made of 20,000 random words so that they compress no better than real ones.
class Urls {
 public:
  Urls() {
    std::mt19937 random(1);
    for (std::string& word : words_) {
      word.resize(4 + random() % 6);
      for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
    }
  }

  std::string operator()(std::uint64_t host, std::uint64_t number) const {
    std::string url = "https://www." + word(host) + std::to_string(host) + ".example/";
    for (const char* separator : {"/", "/", "-", "-"}) url += word(number + url.size()) + separator;
    return url + std::to_string(number) + ".html";
  }

 private:
  const std::string& word(std::uint64_t key) const {
    return words_[(key * 0x9E3779B97F4A7C15 >> 32) % words_.size()];
  }

  std::vector<std::string> words_{20'000};
};

// A folder that did not exist, and is removed at the end.
class Scratch {
 public:
  explicit Scratch(std::filesystem::path folder) : path(std::move(folder)) {
    if (!std::filesystem::create_directories(path)) throw std::runtime_error(path.string() + " exists");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::filesystem::path path;
};

template <class Work>
double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace seine::bench

// A blocklist of domains beside a hash set of the same names in memory.
//
//   blocklist_bench ENTRIES FOLDER
//
// FOLDER must not exist yet. It takes about 60 bytes an entry, and is removed at the end.
#include <sys/resource.h>
#include <unistd.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>

#include "frontier/admission/blocklist/blocklist.hpp"

namespace {

namespace fs = std::filesystem;
using seine::UrlView;

constexpr std::size_t lookups = 1'000'000;
constexpr double megabyte = 1e6;

// The peer: Boost's open-addressing set, asked for each suffix of the name that could be an entry.
class NameSet {
 public:
  NameSet(const fs::path& list, std::uint64_t entries) {
    names_.reserve(entries);
    std::ifstream lines(list);
    for (std::string line; std::getline(lines, line);) names_.insert(line);
  }
  bool blocks(UrlView url) const {
    std::string_view name = url.name();
    for (std::size_t dot = 0; (dot = name.find('.')) != std::string_view::npos; name.remove_prefix(dot + 1)) {
      if (names_.contains(name)) return true;
    }
    return false;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  boost::unordered_flat_set<std::string, Hash, std::equal_to<>> names_;
};

// Every fourth has three labels, so that both sides must try more than one suffix.
std::string name(std::uint64_t number) {
  return (number % 4 == 0 ? "ads.site-" : "site-") + std::to_string(number) + ".example";
}

std::vector<std::string> urls(std::uint64_t first, std::uint64_t count) {
  std::mt19937_64 random(1);
  std::vector<std::string> result(lookups);
  for (std::string& url : result) url = "https://www." + name(first + random() % count) + "/news/index.html";
  return result;
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / megabyte;
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / megabyte;
}

// The best of three rounds, each of which must give the right answers.
template <class Set>
double nanoseconds_each(const Set& set, const std::vector<std::string>& asked, bool listed) {
  double best = 1e9;
  for (int round = 0; round < 3; ++round) {
    std::size_t blocked = 0;
    best = std::min(best, seconds_of([&] {
                      for (const std::string& url : asked) blocked += set.blocks(UrlView(url)) ? 1 : 0;
                    }));
    if (blocked != (listed ? asked.size() : 0)) throw std::runtime_error("a wrong answer");
  }
  return best * 1e9 / lookups;
}

void measure(std::uint64_t entries, const fs::path& folder) {
  const fs::path list = folder / "list.txt";
  const fs::path index = folder / "index";
  std::ofstream lines(list);
  for (std::uint64_t number = 0; number < entries; ++number) lines << name(number) << '\n';
  lines.close();

  const double build = seconds_of([&] { seine::Blocklist({list}, index); });
  std::printf("blocklist: built in %.1f s, at most %.0f MB resident\n", build, peak_megabytes());
  for (const fs::path& file : {list, index / "keys", index / "filter"}) {
    std::printf("  %s: %.0f MB\n", file.filename().c_str(),
                static_cast<double>(fs::file_size(file)) / megabyte);
  }

  std::optional<seine::Blocklist> blocklist;
  const double reopen = seconds_of([&] { blocklist.emplace(std::vector{list}, index); });
  const double with_blocklist = resident_megabytes();
  std::printf("blocklist: opened again in %.1f s, %.0f MB resident\n", reopen, with_blocklist);
  std::optional<NameSet> set;
  const double fill = seconds_of([&] { set.emplace(list, entries); });
  std::printf("hash set: filled in %.1f s, %.0f MB resident\n", fill, resident_megabytes() - with_blocklist);

  for (const bool listed : {false, true}) {
    const std::vector<std::string> asked = urls(listed ? 0 : entries, entries);
    const double ours = nanoseconds_each(*blocklist, asked, listed);
    const double theirs = nanoseconds_each(*set, asked, listed);
    std::printf("%s URL: blocklist %.0f ns, hash set %.0f ns, %.2f times as long\n",
                listed ? "blocked" : "free", ours, theirs, ours / theirs);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::uint64_t entries = argc == 3 ? std::strtoull(argv[1], nullptr, 10) : 0;
    if (entries == 0 || !fs::create_directory(argv[2]))
      throw std::runtime_error("give ENTRIES and a new FOLDER");
    measure(entries, argv[2]);
    fs::remove_all(argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "blocklist_bench: %s\n", error.what());
    return 1;
  }
}

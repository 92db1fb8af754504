#include "storage/numbered_files.hpp"

#include <algorithm>
#include <string>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"

namespace seine {
namespace {

std::string pattern_of(const std::filesystem::path& file) {
  std::string pattern;
  for (const char c : file.filename().string()) {
    if (!ascii::is_digit(c) || !pattern.ends_with('0')) pattern += ascii::is_digit(c) ? '0' : c;
  }
  return pattern;
}

}  // namespace

std::filesystem::path NumberedFiles::path(std::initializer_list<std::uint64_t> numbers) const {
  std::string name;
  std::string_view rest = pattern;
  for (const std::uint64_t number : numbers)
    name.append(ascii::take_until(rest, '0')) += std::to_string(number);
  return folder / name.append(rest);
}

std::vector<std::uint64_t> NumberedFiles::list() const {
  std::vector<std::uint64_t> numbers;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (pattern_of(file) != pattern) continue;
    const std::string name = file.filename();
    const auto number =
        parse_number<std::uint64_t>(name.substr(pattern.find('0'), name.size() - pattern.size() + 1));
    if (number && file == path({*number})) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

void NumberedFiles::remove_all_but(const std::set<std::filesystem::path>& kept) const {
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    const bool is_ours = pattern_of(file.extension() == ".saving" ? file.stem() : file) == pattern;
    if (is_ours && !kept.contains(file)) std::filesystem::remove(file);
  }
}

}  // namespace seine

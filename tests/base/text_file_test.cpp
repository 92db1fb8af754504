#include "base/text_file.hpp"

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(const std::string& bytes) {
  const test::TempFolder folder;
  test::write_file(folder / "text", bytes);
  TextFile file(folder / "text", "the list");
  Lines lines;
  for (; !file.window().empty(); file.skip_line()) {
    const std::string_view line = file.window().substr(0, file.window().find('\n'));
    lines.emplace_back(line.size() < TextFile::lookahead ? line : "too long");
  }
  return lines;
}

TEST_CASE("a line ends in LF, CRLF, CR or the end of the file") {
  CHECK(lines_of("").empty());
  CHECK(lines_of("a\nb\r\n\r\nc\r\rd") == Lines{"a", "b", "", "c", "", "d"});
  CHECK(lines_of("\xEF\xBB\xBFx\r\ny\xE9\r\n") == Lines{"x", "y\xE9"});
}

TEST_CASE("a line longer than the window can be skipped") {
  const std::string longest(TextFile::lookahead - 1, 'x');
  CHECK((lines_of(std::string(3'000'000, 'x') + "\n" + longest + "\nnext") ==
         Lines{"too long", longest, "next"}));
}

TEST_CASE("characters and line ends may straddle the reader's buffers") {
  std::mt19937 random(GENERATE(1, 2, 3, 4));
  const std::array<std::pair<std::string, std::u16string>, 3> letters{
      {{"a", u"a"}, {"\u20AC", u"\u20AC"}, {"\U0001F41F", u"\U0001F41F"}}};
  Lines expected(100'000);
  std::string utf8;
  std::u16string utf16 = u"\uFEFF";
  for (std::string& line : expected) {
    while (random() % 4 != 0) {
      const auto& letter = letters[random() % letters.size()];
      line += letter.first;
      utf16 += letter.second;
    }
    utf8.append(line).append("\r\n");
    utf16 += u"\r\n";
  }
  CHECK((lines_of(utf8) == expected));
  CHECK((lines_of({reinterpret_cast<const char*>(utf16.data()), 2 * utf16.size()}) == expected));
}

TEST_CASE("a file that cannot be read is named") {
  const test::TempFolder folder;
  CHECK_THROWS_WITH(TextFile(folder / "absent", "the list"), ContainsSubstring("absent: No such file"));
  CHECK_THROWS_WITH(TextFile(folder.path(), "the list"),
                    ContainsSubstring(folder.path().string() + ": Is a directory"));
  CHECK_THROWS_WITH(lines_of("\x1F\x8B\x08\x01"), ContainsSubstring("text: its gzip data is cut short"));
}

}  // namespace
}  // namespace seine

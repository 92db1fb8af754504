#include "storage/line_reader.hpp"

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(const std::string& bytes) {
  const test::TempFolder folder;
  test::write_file(folder / "text", bytes);
  LineReader reader(folder / "text");
  Lines lines;
  while (const auto line = reader.next()) {
    lines.push_back(line->cut ? "cut at " + std::to_string(line->text.size()) : std::string(line->text));
    if (line->number != lines.size()) FAIL("line " << lines.size() << " has the number " << line->number);
  }
  return lines;
}

TEST_CASE("a line ends in LF, CRLF, CR or the end of the file") {
  CHECK(lines_of("").empty());
  CHECK(lines_of("a\nb\r\n\r\nc\r\rd") == Lines{"a", "b", "", "c", "", "d"});
  CHECK(lines_of("\xEF\xBB\xBFx\r\n\xEF\xBB\xBFy\xE9\r\n") == Lines{"x", "y\xE9"});
  // Half a character is shown, not lost.
  CHECK(lines_of("\xFF\xFEx") == Lines{"\uFFFD"});
}

TEST_CASE("a line past the limit is cut, and the next is whole") {
  const std::string longest(LineReader::max_line_bytes, 'x');
  CHECK((lines_of(longest + "\n" + longest + "x\nnext") == Lines{longest, "cut at 1048576", "next"}));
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
  CHECK_THROWS_WITH(LineReader(folder / "absent"), ContainsSubstring("absent: No such file"));
  CHECK_THROWS_WITH(LineReader(folder.path()),
                    ContainsSubstring(folder.path().string() + ": Is a directory"));
  CHECK_THROWS_WITH(lines_of("\x1F\x8B\x08"), ContainsSubstring("text: unexpected end of file"));
}

}  // namespace
}  // namespace seine

#include "crawler/seeds/seed_reader.hpp"

#include <unistd.h>

#include <array>

#include "base/usage_error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/packing.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::test;

namespace {

using Lines = std::vector<std::string>;

const std::string not_utf8 = R"(not UTF-8; save the file as UTF-8 (in Excel, as "CSV UTF-8"))";

// Each seed, and "LINE: why" for each bad line.
Lines read_path(const std::string& path) {
  Lines lines;
  SeedReader reader(path);
  SeedRow row;
  for (RawSeedRow raw; reader.next(raw);) {
    if (reader.parse(raw, row))
      lines.push_back(row.url.empty() ? std::to_string(row.line) + ": " + row.refusal : row.url);
  }
  return lines;
}

Lines read_list(const std::string& bytes, const std::string& name = "seeds.txt") {
  const TempFolder folder;
  write_file(folder / name, bytes);
  return read_path(folder / name);
}

void check_refused(const std::string& bytes, const std::string& cause,
                   const std::string& name = "seeds.txt") {
  CHECK_THROWS_AS(read_list(bytes, name), UsageError);
  CHECK_THROWS_WITH(read_list(bytes, name), ContainsSubstring(cause));
}

}  // namespace

TEST_CASE("a bare host gets the scheme that it most likely speaks") {
  CHECK(seed_url(" Example.ORG ") == "https://example.org/");
  CHECK(seed_url("//bücher.test/a?b#c") == "https://xn--bcher-kva.test/a?b");
  CHECK(seed_url("a.test:443") == "https://a.test/");
  CHECK(seed_url("localhost:8443") == "https://localhost:8443/");
  CHECK(seed_url("a.test:80") == "http://a.test/");
  CHECK(seed_url("wiki:8080/a") == "http://wiki:8080/a");
  CHECK(seed_url("localhost") == "http://localhost/");
  CHECK(seed_url("192.0.2.1/a") == "http://192.0.2.1/a");
  CHECK(seed_url("[2001:DB8::1]:81") == "http://[2001:db8::1]:81/");
  CHECK(seed_url("HTTP://wiki/annual report.pdf") == "http://wiki/annual%20report.pdf");
}

TEST_CASE("words, numbers and file names are not hosts") {
  const char* text =
      GENERATE("", "URL", "17", "1.5", "01.02.2024", "12:30", "1.000.000.000", "e.g.", "v1.2", "seeds.txt",
               "ann@a.test", "mailto:ann@a.test", "ftp://a.test", "/path", "http://", "a.test:x",
               "a.test:99999", "*.a.test", "a.test,b.test", "http://a.test,b", "two words.org", "1.2.3.4.");
  CAPTURE(text);
  CHECK_FALSE(seed_url(text));
}

TEST_CASE("a list reads the same however it was saved") {
  const std::string file = GENERATE(
      as<std::string>(), "\xEF\xBB\xBFhttps://a.test\r\n\r\n# note, with a comma\r\n \t\r\n  b.test/é  \r\n",
      "a.test\rb.test/é", utf16(u"a.test\r\nb.test/é\r\n"), utf16(u"a.test\nb.test/é", true),
      gzipped("a.test\n") + gzipped("b.test/é\n"),
      gzipped(utf16(u"Name\tURL\r\nA\ta.test\r\nB\tb.test/é\r\n")),
      "a.test # first\nb.test/é\t# second, last\n", "\"a.test\"\n<https://b.test/é>\n",
      "\u00A0a.test\u200B\n\uFEFFb.test/é\n", "```\n- a.test\n- b.test/é\n```\n",
      "Sites to crawl, from old.test\n=====\n\nurl\na.test\nb.test/é\n", "1,a.test\n2,b.test/é\n",
      "#N/A,a.test\n#1,c.test\n2,b.test/é\nTotal,\n", " 1  a.test\n10  b.test/é\n", "a.test,12\nb.test/é,7\n",
      "https://a.test/\tA\nhttps://b.test/é\tB\n", "https://a.test/,\nhttps://b.test/é,\n",
      "https://a.test/,Site A\nhttps://b.test/é,B\n", "URL,Name\nhttps://a.test/,A\nhttps://b.test/é,B\n",
      "Adresse;Wert\nhttps://a.test/;1,5\nhttps://b.test/é;2,5\n",
      "sep=;\nName;Link\nA, Inc.;a.test\n;\nM\xFCller;b.test/é\n",
      "export.csv,,\nold.test,,\n,,\nName,Web site,Mail\n\"A, \"\"the\"\"\nfirst\",a.test,x@c.test\nB, "
      "\"b.test/é\",\n",
      "Rank,Domain,TLD,IDN_Domain\n1,a.test,test,c.test\n2,b.test/é,test,d.test\n",
      "Referrer,URL\nhttps://c.test/,a.test\nhttps://d.test/,b.test/é\n",
      "c.test,https://a.test\nd.test,https://b.test/é\n", "n,url\n1,a.test\nn,url\n2,b.test/é\n",
      "Name,URL\nA,a.test\nb.test/é\n", "Name,URL\n\"5 inch,a.test\n\"B\",b.test/é\n",
      "| Name | URL |\n|---|---|\n| A | a.test |\n| B | b.test/é |\n",
      "#,URL,Referrer\n1,a.test,c.test\n2,b.test/é,d.test\n");
  CAPTURE(file);
  CHECK(read_list(file) == Lines{"https://a.test/", "https://b.test/%C3%A9"});
}

TEST_CASE("the commas and semicolons of a plain list belong to its URLs") {
  const Lines urls =
      GENERATE(Lines{"http://a.test/a,b"}, Lines{"http://a.test/@1.5,2.5,9z", "http://a.test/@3.5,4.5,9z"},
               Lines{"http://a.test/a;jsessionid=1", "http://a.test/b;jsessionid=2"},
               Lines{"http://a.test/?to=b.test,c.test", "http://a.test/?to=http://b.test/,http://c.test/"},
               Lines{"http://a.test/1,", "http://a.test/2", "http://a.test/3,4,5"});
  std::string file = GENERATE("", "url\n", "My list\n");
  for (const std::string& url : urls) file += url + "\n";
  CHECK(read_list(file) == urls);
}

TEST_CASE("a URL in a table keeps its commas, or is reported") {
  CHECK(read_list("n,url\n1,\"http://a.test/?a,b\"\n2,http://a.test/?c,d\n") ==
        Lines{"http://a.test/?a,b", "http://a.test/?c,d"});
  CHECK(read_list("url,n\nhttp://a.test/?c,d,1\nb.test,2\n") ==
        Lines{"2: more cells than in the other rows; put the URL in quotes", "https://b.test/"});
  CHECK(read_list("http://a.test/1,One\nhttp://a.test/2,Two\n", "list.csv") ==
        Lines{"http://a.test/1", "http://a.test/2"});
}

TEST_CASE("among plain lines, a title may follow a tab") {
  CHECK(read_list("a.test\nb.test/1\tThe title, v1.2\nc.test\n") ==
        Lines{"https://a.test/", "https://b.test/1", "https://c.test/"});
  CHECK(read_list("a.test\nb.test/\thttps://d.test/\nc.test\n") ==
        Lines{"https://a.test/", "2: a tab or a control character in the URL", "https://c.test/"});
}

TEST_CASE("a header says more about the delimiter than the file's name does") {
  CHECK(read_list("Adresse;Wert\nhttps://a.test/;1,5\nhttps://b.test/;2,5\n", "list.csv") ==
        Lines{"https://a.test/", "https://b.test/"});
}

TEST_CASE("a bad line is reported with its number, and the rest is read") {
  CHECK(read_list("htps://a.test\r\n\r\na.test\r\nhttp://\r\nsome words\r\nb.test/\xE9\r\nc.test/ "
                  "d.test/\r\nb.test") ==
        Lines{"1: only http and https are fetched", "https://a.test/", "4: invalid host or port",
              "5: not a URL or a host name", "6: " + not_utf8,
              "7: text after the URL; start a comment with #, or write %20", "https://b.test/"});
  CHECK(read_list("Source,c.test\nName,URL\n\"two\nlines\",a.test\nc.test,\nB,b.test\n") ==
        Lines{"1: above the header line", "https://a.test/", "5: no URL in column 2", "https://b.test/"});
  CHECK(read_list("a.test\n" + std::string(3 << 20, 'x') + "\nx\nb.test") ==
        Lines{"https://a.test/", "2: longer than 256 KiB", "3: not a URL or a host name", "https://b.test/"});
  CHECK(read_list("2024,\n1,intranet\n2,a.test\n3,b.test\n") ==
        Lines{"2: not a URL or a host name", "https://a.test/", "https://b.test/"});
  CHECK(read_list("a.test is down\nb.test/old Old site\nb.test/annual report.pdf\n") ==
        Lines{"1: not a URL or a host name", "2: text after the URL; start a comment with #, or write %20",
              "https://b.test/annual%20report.pdf"});
  CHECK(read_list("nothing here\n") == Lines{"1: not a URL or a host name"});
  CHECK(read_list("Name,URL\n").empty());
  CHECK(read_list("").empty());
}

TEST_CASE("a list in a Windows code page works, or says that it is not UTF-8") {
  CHECK(read_list("Name;URL\xA0\r\nCaf\xE9;http://a.test/\xA0\r\nB;\xA0 b.test:8080\xA0\xA0\r\n\xA0\r\n",
                  "list.csv") == Lines{"http://a.test/", "http://b.test:8080/"});
  CHECK(read_list("a.test/voil\xC3\xA0\n") == Lines{"https://a.test/voil%C3%A0"});
  CHECK(read_list("m\xFCller.test\n\x93http://a.test/\x94\nb.test:8080\xCA\nc.test\n") ==
        Lines{"1: " + not_utf8, "2: " + not_utf8, "3: " + not_utf8, "https://c.test/"});
}

TEST_CASE("a password is only in the credentials of its row") {
  const TempFolder folder;
  write_file(folder / "seeds", "https://ann:s%40fe@a.test/\nhttps://ann:s/fe@b.test/\nann:safe@c.test\n");
  Lines told;
  SeedReader reader(folder / "seeds");
  SeedRow row;
  for (RawSeedRow raw; reader.next(raw);) {
    REQUIRE(reader.parse(raw, row));
    if (row.credentials) told.push_back(row.credentials->first + " " + row.credentials->second);
    told.push_back(row.text());
  }
  CHECK(told == Lines{"ann s@fe", "https://a.test/", "https://***@b.test/", "***@c.test"});
}

TEST_CASE("a file that cannot be read as a list is refused with the cause") {
  const TempFolder folder;
  CHECK_THROWS_WITH(read_path(folder / "absent"), ContainsSubstring("absent: No such file"));
  CHECK_THROWS_WITH(read_path(folder.path()), ContainsSubstring("Is a directory"));
  check_refused("PK\x03\x04 and more", ".xlsx");
  check_refused("[\n  \"a.test\"\n]", "JSON");
  check_refused("{\\rtf1 a.test}", "rich text");
  check_refused(utf16(u"a.test\nb.test\n").substr(2), "UTF-16 without a byte order mark");
  check_refused(gzipped("a.test\nb.test\n").substr(0, 18), "cut short");
  check_refused("from,to\na.test,b.test\n", "columns 1 and 2");
  check_refused("http://a.test/?a=1,2\nhttp://a.test/?a=3,4\n", "line 1", "list.csv");
}

TEST_CASE("a long list loses nothing where its pieces meet") {
  Lines expected;
  std::string file = "Name,URL\r\n";
  for (int i = 0; i < 40'000; ++i) {
    expected.push_back("https://site" + std::to_string(i) + ".test/");
    file += "\"two\r\nlines\"," + expected.back() + "\r\n";
  }
  file += "last,x";
  expected.emplace_back("80002: not a URL or a host name");
  CHECK((read_list(file) == expected));
  CHECK((read_list(gzipped(utf16(std::u16string(file.begin(), file.end())))) == expected));
}

TEST_CASE("standard input is read, also as gzip") {
  std::array<int, 2> pipe_ends{};
  REQUIRE(::pipe(pipe_ends.data()) == 0);
  const std::string bytes = gzipped("a.test\n");
  REQUIRE(::write(pipe_ends[1], bytes.data(), bytes.size()) > 0);
  ::close(pipe_ends[1]);
  ::dup2(pipe_ends[0], STDIN_FILENO);
  CHECK(read_path("-") == Lines{"https://a.test/"});
}

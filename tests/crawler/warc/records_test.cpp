#include "crawler/parse/http_head.hpp"
#include "crawler/warc/exchange_records.hpp"
#include "crawler/warc/surt.hpp"
#include "crawler/warc/warc_record.hpp"
#include "tests/crawler/warc/archive_support.hpp"

using namespace seine;
using namespace seine::test;

namespace {

std::string stored_head(std::string_view head, int status = 200) {
  return stored_response_head(exchange_of("http://a.test/", "12345", head, status)).text;
}

}  // namespace

TEST_CASE("a file holds its warcinfo, then a request and a response for each exchange") {
  const TempFolder folder;
  Archive archive(folder / "warc", {.software = "seine/9", .user_agent = "agent"}, "");
  archive.sync();
  archive.finish();
  CHECK(files_in(folder.path()).empty());

  const ArchiveLocation location = archive.add(exchange_of("https://www.a.test/B?y&x", "abc"));
  archive.finish();
  std::vector<Record> records = records_in(folder / "warc/seine-00001.warc.gz");
  REQUIRE(records.size() == 3);
  CHECK(records[0].fields["WARC-Type"] == "warcinfo");
  CHECK_THAT(records[0].block,
             ContainsSubstring("software: seine/9\r\n") && ContainsSubstring("user-agent: agent\r\n"));
  CHECK(records[1].fields["WARC-Type"] == "request");
  CHECK(records[1].block == "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n");

  auto& response = records[2].fields;
  CHECK(records[1].fields["WARC-Concurrent-To"] == response["WARC-Record-ID"]);
  CHECK(records[1].fields["WARC-Record-ID"] != response["WARC-Record-ID"]);
  CHECK(response["WARC-Date"] == "2020-09-13T12:26:40Z");
  CHECK(response["WARC-IP-Address"] == "192.0.2.1");
  CHECK(response["WARC-Payload-Digest"] == "sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5");  // FIPS 180's "abc"
  CHECK(response["WARC-Block-Digest"] == warc_digest(records[2].block));
  CHECK(records[2].block == "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\nabc");
  CHECK(
      read_file(folder / "warc/seine-00001.cdxj") ==
      R"(test,a)/b?x&y 20200913122640 {"url": "https://www.a.test/B?y&x", "mime": "text/html", "status": "200", )"
      R"("digest": "VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5", "length": ")" +
          std::to_string(records[2].length) + R"(", "offset": ")" + std::to_string(location.offset) +
          R"(", "filename": "seine-00001.warc.gz"})"
          "\n");
}

TEST_CASE("a stored head is true of the stored body") {
  CHECK(stored_head("HTTP/1.0 200 Fine\r\ncontent-length:5\r\n\r\n") ==
        "HTTP/1.0 200 Fine\r\ncontent-length:5\r\n\r\n");
  CHECK(stored_head("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nTrailer: x\r\n") ==
        "HTTP/1.1 200 OK\r\nX-Crawler-Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n");
  CHECK(stored_head("HTTP/1.1 200 OK\r\nContent-Length: 900\r\n") ==
        "HTTP/1.1 200 OK\r\nX-Crawler-Content-Length: 900\r\nContent-Length: 5\r\n\r\n");
  CHECK(stored_head("HTTP/2 103 \r\nlink: </a>\r\n\r\nHTTP/2 404 \r\na: b\r\n\r\n", 404) ==
        "HTTP/1.1 404 \r\na: b\r\n\r\n");
  CHECK(stored_head("HTTP/1.1 200 OK\nA: b\n\tc\n\n") == "HTTP/1.1 200 OK\r\nA: b c\r\n\r\n");
  CHECK(stored_head("HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", 304) ==
        "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n");
  CHECK(stored_head("") == "HTTP/1.1 200 \r\n\r\n");
}

TEST_CASE("a page is read back beside the writer, byte for byte") {
  const TempFolder folder;
  Archive archive(folder.path(), {}, "");
  std::string body = "\r\n\r\n";
  for (unsigned i = 0; i < 700'000; ++i) body += static_cast<char>(i * i >> 9);
  Exchange exchange = exchange_of(
      "http://a.test/", body,
      "HTTP/2 206 \r\ncontent-type: a/b; c=d\r\ncontent-encoding: gzip\r\ncontent-encoding: br\r\n\r\n", 206);
  exchange.truncation = Truncation::time;
  const ArchiveLocation location = archive.add(exchange);

  const StoredPage page = read_page(folder.path(), location);
  CHECK((page.body == body));
  CHECK(page.status == 206);
  CHECK(page.content_type == "a/b; c=d");
  CHECK(page.content_encoding == "gzip, br");
  CHECK(page.truncation == Truncation::time);
  Record record = records_in(folder / "seine-00001.warc.gz").back();
  CHECK(record.fields["WARC-Truncated"] == "time");
  CHECK(record.fields["WARC-Protocol"] == "h2");

  CHECK_THROWS_WITH(read_page(folder.path(), {1, location.offset + 1}), ContainsSubstring("no whole record"));
  CHECK_THROWS_WITH(read_page(folder.path(), {2, 0}), ContainsSubstring("seine-00002.warc.gz"));
}

TEST_CASE("a repeated body becomes a revisit of the first") {
  const TempFolder folder;
  Archive archive(folder.path(), {.rotation_bytes = 1}, "");
  archive.add(exchange_of("http://a.test/first", "same"));
  const std::string head = "HTTP/1.1 203 Copy\r\nContent-Length: 4\r\n\r\n";
  Exchange again = exchange_of("http://a.test/again", "same", head, 203);
  const ArchiveLocation location = archive.add(again);

  Record first = records_in(folder / "seine-00001.warc.gz").back();
  Record revisit = records_in(folder / "seine-00002.warc.gz").back();
  CHECK(revisit.block == head);
  CHECK(revisit.fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest");
  CHECK(revisit.fields["WARC-Refers-To"] == first.fields["WARC-Record-ID"]);
  CHECK(revisit.fields["WARC-Refers-To-Target-URI"] == "http://a.test/first");
  CHECK(revisit.fields["WARC-Payload-Digest"] == first.fields["WARC-Payload-Digest"]);
  CHECK(read_page(folder.path(), location).body == "same");
  CHECK(read_page(folder.path(), location).status == 203);

  SECTION("unless it is cut") { again.truncation = Truncation::disconnect; }
  SECTION("unless its status is not 2xx") { again.status = 301; }
  SECTION("unless the first was moved away") { std::filesystem::remove(folder / "seine-00001.warc.gz"); }
  archive.add(again);
  CHECK(records_in(folder / "seine-00003.warc.gz").back().block == head + "same");
}

TEST_CASE("a 304 is a revisit of the earlier fetch") {
  const TempFolder folder;
  Archive archive(folder.path(), {}, "");
  Exchange unchanged =
      exchange_of("http://a.test/page", "", "HTTP/1.1 304 Not Modified\r\nAge: 5\r\n\r\n", 304);
  unchanged.time += std::chrono::hours(24);
  unchanged.earlier_fetch = some_time;
  archive.add(unchanged);

  unchanged.earlier_location = add_page(archive, "page");
  const StoredPage page = read_page(folder.path(), archive.add(unchanged));
  CHECK(std::tie(page.status, page.content_type, page.body) == std::tuple(200, "text/html", "page"));
  std::vector<Record> records = records_in(folder / "seine-00001.warc.gz");
  CHECK(records[2].block.empty());
  CHECK(records.back().block ==
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nX-Crawler-304: HTTP/1.1 304 Not Modified\r\n"
        "X-Crawler-304-Age: 5\r\n\r\n");
  for (Record* revisit : {&records[2], &records.back()}) {
    CHECK(revisit->fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/server-not-modified");
    CHECK(revisit->fields["WARC-Refers-To-Date"] == "2020-09-13T12:26:40Z");
  }
}

TEST_CASE("index keys are those that replay tools compute") {
  CHECK(surt_key("https://www2.example.org/") == "org,example)/");
  CHECK(surt_key("http://wwwx.a.test:8080/A//b/?") == "test,a,wwwx:8080)/a/b");
  CHECK(surt_key("http://192.0.2.1/%C3%A9%7C%2520?b=2&a-b=1&a=3") == "1,2,0,192)/%c3%a9|%20?a=3&a-b=1&b=2");
  CHECK(surt_key("http://a.test/?PHPSESSID=0123456789abcdef0123456789abcdef&p=1") == "test,a)/?p=1");
  CHECK(surt_key("http://a.test/?CFID=1&CFTOKEN=2&sid=7") == "test,a)/?sid=7");
}

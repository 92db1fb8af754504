#include "crawler/parse/sitemap/sitemap.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/packing.hpp"

using namespace seine;
using namespace seine::test;

namespace {

using Links = std::vector<std::string>;
using Result = SitemapResult;

// A link to another sitemap begins with "map ".
Links links_of(std::string_view bytes, Result expected = Result::whole) {
  LinkList list;
  list.add("left from before", LinkKind::page);
  CHECK(find_sitemap_links(bytes, list) == expected);
  Links links;
  for (std::size_t i = 0; i < list.size(); ++i) {
    links.push_back(std::string(list[i].kind == LinkKind::sitemap ? "map " : "").append(list[i].text));
  }
  return links;
}

std::string entry(const std::string& link) { return "<url><loc>" + link + "</loc></url>\n"; }
std::string urlset(const std::string& entries) {
  return "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>" + entries + "</urlset>";
}

}  // namespace

TEST_CASE("only the location of an entry is a page") {
  CHECK(links_of(urlset("<url><image:image><image:loc>/i.png</image:loc></image:image><loc>\n /a \n</loc>"
                        "<lastmod>2020-01-01</lastmod><video:loc>/v.mp4</video:loc>"
                        "<image xmlns='urn:i'><loc>/j.png</loc></image></url>"
                        "<url><loc/></url><!-- <url><loc>/old</loc></url> -->" +
                        entry("/b"))) == Links{"/a", "/b"});
  CHECK(links_of("<urlset/>").empty());
}

TEST_CASE("an index gives sitemaps") {
  CHECK(links_of("<sitemapindex><sitemap><loc>/1.xml</loc></sitemap><sitemap> http://a.test/2.xml </sitemap>"
                 "</sitemapindex>") == Links{"map /1.xml", "map http://a.test/2.xml"});
}

TEST_CASE("feeds give their items") {
  CHECK(links_of(
            "<rss><channel><link>/home</link><item><title>A&nbsp;& B</title><guid>http://a.test/?p=1</guid>"
            "<link>/a</link><atom:link>/no</atom:link></item><item><guid>http://a.test/b</guid></item>"
            "<item><guid isPermaLink='false'>http://a.test/no</guid></item></channel></rss>") ==
        Links{"/a", "http://a.test/b"});
  CHECK(links_of("<rdf:RDF><channel><link>/home</link></channel><item><link>/a</link></item></rdf:RDF>") ==
        Links{"/a"});
  CHECK(links_of("<feed><link href='/home'/><entry><link rel='edit' href='/no'/><link href='/a?b&amp;c&d'/>"
                 "<source><link href='/no'/></source></entry></feed>") == Links{"/a?b&c&d"});
}

TEST_CASE("a link comes with the time of its last change, and a date alone stands for the end of that day") {
  const auto times_in = [](const std::string& file) {
    LinkList list;
    find_sitemap_links(file, list);
    Links times;
    for (std::size_t i = 0; i < list.size(); ++i)
      times.push_back(list.modified(i) == Time() ? "" : rfc_3339(list.modified(i)));
    return times;
  };
  CHECK(times_in(urlset("<url><lastmod> 2026-05-01T14:30+02:00 </lastmod><loc>/a</loc></url>" + entry("/b") +
                        "<url><loc>/c</loc><lastmod>2026-05-01</lastmod></url>"
                        "<url><lastmod>2026-01-01</lastmod></url>"
                        "<url><loc>/d</loc><lastmod>yesterday</lastmod></url>")) ==
        Links{"2026-05-01T12:30:00.000Z", "", "2026-05-02T00:00:00.000Z", ""});
  CHECK(times_in("<feed><updated>2026-01-01T00:00:00Z</updated><entry><link href='/a'/></entry>"
                 "<entry><link href='/b'/><updated>2026-05-01T01:02:03Z</updated></entry></feed>") ==
        Links{"", "2026-05-01T01:02:03.000Z"});
}

TEST_CASE("a text list gives its URLs") {
  CHECK(links_of("\xEF\xBB\xBFhttp://a.test/1\r\n\r\n# note\n  HTTPS://a.test/2?a&amp;b \rhttp://a.test/3") ==
        Links{"http://a.test/1", "HTTPS://a.test/2?a&amp;b", "http://a.test/3"});
  CHECK(links_of(utf16(u"http://a.test/é\r\n")) == Links{"http://a.test/é"});
}

TEST_CASE("a sitemap reads the same however a site writes it") {
  const std::string clean = urlset(entry("/é?a=1&amp;b=2"));
  const std::string file = GENERATE_COPY(
      as<std::string>(), "\xEF\xBB\xBF\xEF\xBB\xBF\n\n <?xml version='1.0'?>" + clean,
      "<br />\n<b>Notice</b>: x < 1 in map.php<?xml version='1.0'?>" + clean,
      "<!-- not <html> --><?xml-stylesheet href='a.xsl'?><!DOCTYPE urlset SYSTEM 'map.dtd'>" + clean,
      clean + "\n<!-- cached -->0.2 s<script>", "<?xml version='1.0' encoding='utf-16'?>" + clean,
      "<?xml version='1.0' encoding='no-such'?>" + clean,
      "<?xml version='1.0' encoding=\"windows-1252\"?>" + urlset(entry("/\xE9?a=1&amp;b=2")),
      urlset(entry("/é?a=1&b=2")), urlset(entry("/&#xE9;?a=1&#38;b=2\x0B")),
      urlset(entry("<![CDATA[ /é?a=1&b=2 ]]>")), urlset(entry("<![CDATA[/é]]>?a=1&b=2")),
      "<s:urlset><s:url><s:loc>/é?a=1&amp;b=2</s:loc></s:url></s:urlset>",
      "<UrlSet xmlns='urn:wrong'><URL><Loc>/é?a=1&amp;b=2</Loc></URL></UrlSet>",
      utf16(u"<urlset><url><loc>/é?a=1&amp;b=2</loc></url></urlset>", true), gzipped(clean),
      gzipped(clean.substr(0, 70)) + gzipped(clean.substr(70)) + "junk");
  CAPTURE(file);
  CHECK(links_of(file) == Links{"/é?a=1&b=2"});
}

TEST_CASE("a byte that is not UTF-8 stays that byte") {
  CHECK(links_of(urlset(entry("/caf\xE9"))) == Links{"/caf%E9"});
}

TEST_CASE("a fault costs only its entry") {
  const std::string fault =
      GENERATE("<url><loc>/x</url>", "<url a=b>", "<url><loc>/x<y</loc></url>", "&#0;", "</b>");
  CAPTURE(fault);
  CHECK(links_of(urlset(entry("/a") + fault + entry("/b")), Result::damaged) == Links{"/a", "/b"});
}

TEST_CASE("an entry that is not closed does not swallow those after it") {
  const std::string later = entry("/b") + entry("/c");
  for (const std::string open : {"<url><loc>/a</loc>", "<url><loc>/a</loc><lastmod>20"}) {
    CHECK(links_of(urlset(open + later), Result::damaged) == Links{"/a", "/b", "/c"});
  }
  for (const std::string open : {"<url>", "<url><loc>/hal"}) {
    CHECK(links_of(urlset(open + later), Result::damaged) == Links{"/b", "/c"});
  }
  CHECK(links_of("<feed><entry><link href='/a'/><entry><link href='/b'/></entry></feed>", Result::damaged) ==
        Links{"/a", "/b"});
}

TEST_CASE("sitemaps that were joined are all read") {
  CHECK(links_of(urlset(entry("/a")) + "<?xml version='1.0'?>" + urlset(entry("/b"))) == Links{"/a", "/b"});
}

TEST_CASE("a cut file keeps its whole links") {
  CHECK(links_of("<urlset>" + entry("/a") + "<url><loc>/b</loc></u", Result::damaged) == Links{"/a", "/b"});
  CHECK(links_of("<urlset>" + entry("/a") + "<url><loc>/hal", Result::damaged) == Links{"/a"});
  const std::string list = gzipped("http://a.test/1\nhttp://a.test/half");
  CHECK(links_of(list.substr(0, list.size() - 11), Result::damaged) == Links{"http://a.test/1"});
}

TEST_CASE("nothing is lost where pieces meet") {
  Links expected;
  std::string entries, lines;
  for (int i = 0; i < 50'000; ++i) {
    const std::string start = "http://a.test/" + repeated("é", i % 7) + std::to_string(i);
    expected.push_back(start + "?a&b");
    entries +=
        entry(i % 3 == 0 ? "<![CDATA[" + start + "?a&b]]>" : start + (i % 3 == 1 ? "?a&amp;b" : "?a&b"));
    lines += expected.back() + "\r\n";
  }
  CHECK((links_of(urlset(entries)) == expected));
  CHECK((links_of(gzipped(urlset(entries))) == expected));
  CHECK((links_of(gzipped(lines)) == expected));
}

TEST_CASE("other documents are no sitemaps") {
  const std::string file =
      GENERATE(as<std::string>(), "", "Not found", "{\"url\": \"http://a.test/\"}",
               "<!DOCTYPE html>\nhttp://a.test/\n", "Oops\n<pre>\nhttp://a.test/\n</pre>",
               "<html><body>" + urlset(entry("/a")), "<error><url>http://a.test/</url></error>");
  CAPTURE(file);
  CHECK(links_of(file, Result::not_a_sitemap).empty());
}

TEST_CASE("what was not announced as a sitemap has to be plainer") {
  const auto taken_as = [](const std::string& file) {
    std::vector<MetAs> ways;
    LinkList links;
    for (const MetAs way : {MetAs::sitemap, MetAs::seed, MetAs::link}) {
      if (find_sitemap_links(file, links, way) != Result::not_a_sitemap) ways.push_back(way);
    }
    return ways;
  };
  CHECK(taken_as(urlset(entry("/a"))) == std::vector{MetAs::sitemap, MetAs::seed, MetAs::link});
  CHECK(taken_as("<sitemapindex/>") == std::vector{MetAs::sitemap, MetAs::seed, MetAs::link});
  CHECK(taken_as("<feed/>") == std::vector{MetAs::sitemap, MetAs::seed, MetAs::link});
  CHECK(taken_as("http://a.test/") == std::vector{MetAs::sitemap, MetAs::seed});
  CHECK(taken_as("Our pages\nhttp://a.test/") == std::vector{MetAs::sitemap});
  CHECK(taken_as("<!DOCTYPE book [<!ENTITY e 'x'>]><book/>").empty());
}

TEST_CASE("no entity is expanded") {
  std::string declarations = "<!ENTITY outside SYSTEM 'secret.txt'><!ENTITY e0 'ha'>";
  for (int i = 1; i <= 12; ++i) {
    declarations +=
        "<!ENTITY e" + std::to_string(i) + " '" + repeated("&e" + std::to_string(i - 1) + ";", 10) + "'>";
  }
  const std::string entries = entry("/a") + entry("/&e12;") + entry("/&outside;") + entry("/b");
  CHECK(links_of("<!DOCTYPE urlset [" + declarations + "]>" + urlset(entries), Result::damaged) ==
        Links{"/a", "/b"});
}

TEST_CASE("every limit keeps what came before it") {
  const std::string start = "<urlset>" + entry("/a");
  SECTION("inflated size") {
    const std::string bomb = gzipped(start) + repeated(gzipped(std::string(1 << 20, ' ')), 4096);
    CHECK(links_of(bomb, Result::too_large) == Links{"/a"});
  }
  SECTION("nesting") {
    CHECK(links_of(start + repeated("<a>", 1'000'000), Result::too_large) == Links{"/a"});
  }
  SECTION("one tag") {
    CHECK(links_of(start + "<a b='" + std::string(16 << 20, 'c'), Result::too_large) == Links{"/a"});
  }
  SECTION("one link") {
    const std::string endless = "http://a.test/" + std::string(1 << 20, 'x');
    CHECK(links_of(start + entry(endless) + entry("/b") + "</urlset>", Result::damaged) == Links{"/a", "/b"});
    CHECK(links_of(endless + "\nhttp://a.test/b", Result::damaged) == Links{"http://a.test/b"});
  }
  SECTION("links") {
    CHECK(links_of(urlset(repeated(entry("/a"), max_sitemap_links))).size() == max_sitemap_links);
    CHECK(links_of(repeated("http://a\n", max_sitemap_links + 1), Result::too_many_links).size() ==
          max_sitemap_links);
  }
}

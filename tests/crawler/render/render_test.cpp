// The parts of rendering that need no browser. tests/commands/test_render*.py have a real one.
#include "crawler/parse/base64.hpp"
#include "crawler/render/dom_links.hpp"
#include "crawler/render/protocol.hpp"
#include "crawler/render/render_policy.hpp"
#include "crawler/render/resource_cache.hpp"
#include "tests/support/catch.hpp"

namespace seine::render {
namespace {

using namespace std::chrono_literals;

std::string prose() { return "<p>" + std::string(300, 'w') + "</p>"; }

TEST_CASE("a shell has scripts, and next to nothing else") {
  const auto is_shell = [](const std::string& page) { return html::traits_of(page).is_shell(); };
  const std::string hidden =
      "<title>" + prose() + "</title><noscript>" + prose() + "</noscript><!--" + prose() + "-->";
  CHECK(is_shell(hidden + "<div id=root></div><script type=module src=a.js></script>"));
  CHECK(is_shell("<body onLoad='start()'>"));
  CHECK_FALSE(is_shell("<script type=application/ld+json>{}</script>"));
  CHECK_FALSE(is_shell("<script>a()</script>" + prose()));
  CHECK_FALSE(is_shell("<script>a()</script><a href=1></a><a href=2></a><a href=3></a><a href=4></a>"));
}

TEST_CASE("the digest of scripts leaves out their data") {
  const auto digest = [](const char* page) { return html::traits_of(page).script_digest; };
  CHECK(digest("<script>show(1, 'a')</script><script src=a.js?v=x></script>One") ==
        digest("<script src=a.js?v=y></script><script>show(22, \"bc\")</script>Two"));
  CHECK(digest("<script>show()</script>") != digest("<script>hide()</script>"));
  CHECK(digest("<div id=list> </div>") != digest("<div id=list>full</div>"));
}

struct PolicyRig {
  // Returns how many of these pages were rendered. Those that `gain` get a link of their own.
  int visit(const std::string& folder, int pages, const std::function<bool(int)>& gains,
            const std::string& added = "") {
    const std::string page = prose() + "<script>a()</script>";
    int rendered = 0;
    for (int i = 0; i < pages; ++i) {
      const std::string text = "http://a.test/" + folder + '/' + std::to_string(++number);
      const UrlView url(text);
      const html::PageTraits traits = html::traits_of(page);
      if (!is_rendered(policy.suggest(url, traits)) || !is_rendered(policy.choose(url, traits))) continue;
      ++rendered;
      FoundLinks links;
      links.add("http://elsewhere.test/?" + text, LinkKind::page);
      if (gains(i)) links.add(text + "/more", LinkKind::page);
      policy.learn(url, traits, html::traits_of(page + added), links);
    }
    return rendered;
  }
  RenderPolicy policy;
  int number = 0;
};

TEST_CASE("auto renders what gains, and a thinning sample of the rest") {
  PolicyRig rig;
  const auto none = [](int) { return false; };
  const auto all = [](int) { return true; };
  CHECK(rig.visit("news", 73, none) == 4);  // three, and after 30 more one
  CHECK(rig.visit("shop", 500, all) == 500);
  CHECK(rig.visit("news", 10'000, none) < 65);
  CHECK(rig.visit("news", 1000, all) >= 800);
  CHECK(rig.visit("forum", 1000, [](int i) { return i % 9 == 2; }) == 1000);
  CHECK(rig.visit("shop", 2000, none) < 320);
  // A notice on every page is news once.
  CHECK(rig.visit("help", 100, none, "<p>" + std::string(200, 'c')) == 11);
}

TEST_CASE("auto learns on a host whose every page has a shape of its own") {
  PolicyRig rig;
  int rendered = 0;
  for (int i = 0; i < 26 * 26; ++i)
    rendered += rig.visit({static_cast<char>('a' + i / 26), static_cast<char>('a' + i % 26)}, 1,
                          [](int) { return false; });
  CHECK(rendered < 80);
}

struct CacheRig final : Clock, ResourceFetcher {
  Time now() const override { return time; }
  void fetch_resource(std::shared_ptr<const ResourceRequest> request) override {
    sent.push_back(std::move(request));
  }

  void ask(const std::string& url, ResourceKind kind = ResourceKind::file, bool first_party = true) {
    cache.get({.url = url, .first_party = first_party}, kind, *this,
              {page, [this](std::shared_ptr<const BrowserReply> reply, bool) {
                 replies.push_back(std::move(reply));
               }});
  }
  // Whether that has taken a request, which then gets this answer.
  bool fetches(const std::string& url, int status, const std::string& header = "A: b",
               ResourceKind kind = ResourceKind::data) {
    const std::size_t before = sent.size();
    ask(url, kind);
    if (sent.size() > before)
      sent.back()->answer({.status = status, .head = "HTTP/1.1 200\r\n" + header + "\r\n\r\n"});
    return sent.size() > before;
  }

  Time time = Time() + 24h;
  ResourceCache cache{*this, 1h};
  std::shared_ptr<int> page = std::make_shared<int>();
  std::vector<std::shared_ptr<const ResourceRequest>> sent;
  std::vector<std::shared_ptr<const BrowserReply>> replies;
};

TEST_CASE("one request serves the pages of its party until it expires") {
  CacheRig rig;
  const std::string url = "http://a.test/a.js";
  rig.ask(url);
  rig.ask(url);
  REQUIRE(rig.sent.size() == 1);
  rig.sent[0]->answer(
      {.status = 200, .head = "HTTP/1.1 200\r\nCache-Control: no-store\r\n\r\n", .body = "ab"});
  rig.ask(url);
  REQUIRE(rig.replies.size() == 3);
  CHECK(from_base64(rig.replies[2]->body) == "ab");
  rig.ask(url, ResourceKind::file, false);
  CHECK(rig.sent.size() == 2);
  rig.time += 1h;
  rig.ask(url);
  REQUIRE(rig.sent.size() == 3);
  CHECK(rig.sent[2]->is_awaited());
  rig.page.reset();
  CHECK_FALSE(rig.sent[2]->is_awaited());
}

TEST_CASE("data that is personal or has failed is asked for again") {
  CacheRig rig;
  for (int i = 0; i < 5; ++i) {
    CHECK(rig.fetches("http://a.test/shared", 200) == (i == 0));
    CHECK(rig.fetches("http://a.test/own", 200, "Cache-Control: No-Store"));
    CHECK(rig.fetches("http://a.test/cookie", 200, "Set-Cookie: a=1"));
    CHECK(rig.fetches("http://a.test/login", 302));
    CHECK(rig.fetches("http://a.test/shared?page=2", 503));  // its path has worked
    CHECK(rig.fetches("http://a.test/broken", 503) == (i < 4));
  }
  CHECK(rig.replies.back()->keeps_failing);
  rig.time += 10s;
  CHECK(rig.fetches("http://a.test/broken", 200));
  CHECK_FALSE(rig.replies.back()->keeps_failing);
}

TEST_CASE("links that the DOM does not show are stored with it") {
  const UrlView page("http://a.test/app/#/guide");
  Snapshot snapshot{
      "<html><head><meta charset=koi8-r></head><body><h2 id=part></h2><a href='#/guide?id=part'></a>"
      "<a href='#/guide?id=7'></a><a href=shown></a></body></html>",
      "text/html; charset=utf-8"};
  FoundLinks found;
  for (const char* url : {"http://a.test/app/shown", "http://a.test/?a&copy=\"", "http://a.test/app/#/guide"})
    found.add(url, LinkKind::page);
  declare_encoding_and_base("", snapshot);
  append_hidden_links(found, page, snapshot);
  CHECK(snapshot.dom.starts_with("<html><head><meta charset=\"utf-8\"/>"));

  LinkList links;
  links.add("shown", LinkKind::page);
  add_dom_links(snapshot, {page}, links);
  REQUIRE(links.size() == 3);
  CHECK(links[1].text == "http://a.test/app/#/guide?id=7");
  CHECK(links[2].text == "http://a.test/?a&copy=%22");
}

TEST_CASE("a message may have half of a surrogate pair, or be none") {
  CHECK(text_at(parse_message(R"({"a":"\ud83d.\\ud83d\ude00\ud83d\ude00"})"), "a") ==
        "\xEF\xBF\xBD.\\ud83d\xEF\xBF\xBD\xF0\x9F\x98\x80");
  for (const char* text : {"", "[1]", R"({"a":"\ud8)", R"({"a":1})"})
    CHECK(text_at(parse_message(text), "a").empty());
}

}  // namespace
}  // namespace seine::render

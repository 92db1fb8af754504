#include <random>

#include "tests/crawler/parse/html/gumbo_links.hpp"
#include "tests/crawler/parse/html/listed.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace seine::testing;
using namespace std::string_literals;

namespace {

// Tries each page at every place in a block of the skim, and with text after it so that it is skimmed.
void check_pages(std::initializer_list<std::pair<std::string, std::string_view>> cases) {
  for (const auto& [page, links] : cases) {
    INFO(page);
    CHECK(links_of(page) == links);
    for (std::size_t shift = 0; shift < 64; ++shift) {
      REQUIRE(links_of(std::string(shift, 'x') + page + std::string(140, 'x')) == links);
    }
  }
}

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

}  // namespace

TEST_CASE("attributes are read as the tokenizer reads them") {
  check_pages({
      {"<A HREF=a/><a\nhref\t=\r'b'><a/href=\"c\"><a id=''href=d>", "a/ b c d"},
      {"<a href=first href=second><a data-href=no><a =href=no><ab href=no>", "first"},
      {"<p title='> <a href=no>'><p title = \"> <a href=no>\"><a title=> href=no><a href=yes>", "yes"},
      {"<p it's><a href=a><p b=c'><a href=b><p \"><a href=c>'\"", "a b c"},
      {"<p <a href=no>1 < 2 <<a href=yes>", "yes"},
      {"</a href=no></p title='><a href=no>'><a href=yes><a href=cut", "yes"},
      {"<a href='a\0b'>"s, "a%EF%BF%BDb"},
  });
}

TEST_CASE("comments and raw text hold no links") {
  check_pages({
      {"<!-- > <a href=no> -- > --><a href=a><!--><a href=b><!---><a href=c><!-- --!><a href=d>", "a b c d"},
      {"<!--!><a href=no><!-- <a href=no>", ""},
      {"<?php <a href=no> <a href=a><![CDATA[ > <a href=b>]]></ <a href=no><!DOCTYPE '><a href=c>", "a b c"},
      {"<script>'<a href=no></scripts>'</SCRIPT ><a href=a><script/><a href=no>", "a"},
      {"<script><!-- <script></script><a href=no> --></script><a href=a>", "a"},
      {"<script><!-- </script><a href=a><script><!--><script></script><a href=b>", "a b"},
      {"<title><a href=no></title><textarea><a href=no></textarea><style><a href=no></style><a href=a>", "a"},
      {"<xmp><a href=no></xmp><noembed><a href=no></noembed><noframes><a href=no></noframes>", ""},
      {"<iframe src=a><a href=no></iframe><plaintext></plaintext><a href=no>", "a"},
      {"<noscript><a href=a></noscript>", "a"},
  });
}

TEST_CASE("a template is inert, unless it is a shadow root") {
  check_pages({
      {"<template><base href=/no/><template></template><a href=no></template><a href=a>", "a"},
      {"<template shadowrootmode=open><a href=a><template><a href=no></template><a href=b></template>",
       "a b"},
  });
}

TEST_CASE("SVG and MathML have rules of their own") {
  check_pages({
      {"<svg><a xlink:href=a></a><a xlink:href=no href=b></a></svg><a xlink:href=no>", "a b"},
      {"<svg><title/><style/><script/><![CDATA[ > <a href=no> ]]><base href=/no/></svg><a href=a>", "a"},
      {"<svg><foreignObject><textarea><a href=no></textarea><area href=a></foreignObject><area href=no>",
       "a"},
      {"<math><a href=no></a><mtext><a href=a></a></mtext></math><svg/><area href=b>", "a b"},
      {"<svg><g><p><area href=a><div><svg></div><area href=b><svg></g><area href=no>", "a b"},
  });
}

TEST_CASE("XHTML has empty elements and CDATA sections") {
  const char* page =
      "<script src='s'/><title/><a href='a'/><![CDATA[ > <a href='no'> ]]><?pi > <a href='no'> ?>";
  CHECK(links_of(page, "application/xhtml+xml; charset=utf-8") == "a");
  CHECK(links_of(page, "text/html").empty());
}

TEST_CASE("frames and related pages are followed") {
  check_pages({
      {"<frameset><frame src=a><frame src=''></frameset><area href=b><form action=no><a rel=nofollow href=c>",
       "a b c"},
      {"<link rel=Canonical href=a><link href=b rel='x\nnext'><link rel='prefetch prev' href=c><link "
       "href=no>",
       "a b c"},
      {"<link rel='alternate stylesheet' href=no><link rel=alternate href=a><link rel=preconnect href=no>",
       "a"},
      {"<base href=/d/><iframe srcdoc='<a href=&quot;a?x&amp;amp;y&quot;>'></iframe>", "d/a?x&y"},
      {"<iframe srcdoc='<base href=/in/><a href=a>'></iframe><a href=b>", "in/a b"},
  });
}

TEST_CASE("the first base applies to every link") {
  check_pages({
      {"<a href=a><base target=x><base href=d/><base href=/no/><a href=''>", "d/a d/"},
      {"<base href=''><base href=/no/><a href=a>", "a"},
      {"<base href='http://['><a href=a>", "a"},
      {"<base href='javascript:f()'><a href=a>", "a"},
      {"<base href='ftp://files.test/'><a href=a><a href=http://site.test/b>", "(none) b"},
  });
}

TEST_CASE("character references are decoded as in an attribute") {
  CHECK(links_of("<a href='?a&amp;b&AMP-&#38c&#x26;d&copy=1&copy2&notit;&;&#;&#x'>") ==
        "?a&b&-&c&d&copy=1&copy2&notit;&;&");
  const auto decoded = [](const std::string& text) {
    return std::string(scan("<a href='" + text + "'>")[0].text);
  };
  CHECK(decoded("&eacute/&CounterClockwiseContourIntegral;&NotEqualTilde;&zwnj;") == "é/∳\u2242\u0338\u200C");
  CHECK(decoded("&#128;&#x81;&#X1F600;&#0000065") == "€\u0081😀A");
  CHECK(decoded("&#0;&#xD800;&#x110000;&#99999999999999999999;") == repeated("\uFFFD", 4));
}

TEST_CASE("assets are listed only when asked for") {
  const std::pair<const char*, const char*> cases[] = {
      {"<img src=a srcset=' b 1x,c,d 2x (x, y), e,, f'><img src=''><img src='data:,x'><image src=g>",
       "a b c,d e f g"},
      {"<picture><source srcset=a></picture><video src=b poster=c><source src=d><track src=e>", "a b c d e"},
      {"<audio src=a><embed src=b><object data=c><input type=IMAGE src=d><input src=no>", "a b c d"},
      {"<link rel='shortcut icon' href=a><link rel=preload imagesrcset='b 1x'><link rel=manifest href=c>",
       "a b c"},
      {"<script src=a></script><td background=b><p background=no style='x:url(&quot;c&quot;)'>", "a b c"},
      {"<img src=a data-src=b.png data-srcset='c.png 1x, d.png 2x'><img data-src=true "
       "data-lazy-srcset={{x.y}}>",
       "a b.png c.png d.png"},
      {"<video data-poster=a.png><source data-src=b.mp4></video><p data-bg='url(c.png)'><p data-bg=dark>",
       "a.png b.mp4 c.png"},
      {"<style>@import 'a&amp;';</style>", "a&amp;"},
      {"<svg><image href='a'/><use xlink:href='b#i'/><use href='#i'/><style><![CDATA[p{x:url(c)}]]></style>",
       "a b c"},
  };
  for (const auto& [page, assets] : cases) {
    INFO(page);
    CHECK(assets_of(page) == assets);
    CHECK(scan(page, "", true)[0].kind == LinkKind::asset);
    CHECK(scan(page).empty());
  }
}

TEST_CASE("a page's links are bounded in number and in size") {
  LinkList links;
  const std::string most = repeated("<a href=a>", max_page_links);
  CHECK_FALSE(find_html_links(most, {page_url}, links).too_many_links);
  links.clear();
  CHECK(
      find_html_links(most + "<a href=b><meta name=robots content=none>", {page_url}, links).too_many_links);
  CHECK(links.size() == max_page_links);
  CHECK(links.nofollow);

  links.clear();
  const std::string long_base = "<base href=/" + std::string(8000, 'a') + ">";
  const std::string frame = "<iframe srcdoc='" + long_base + repeated("<a href=?>", 9000) + "'>";
  CHECK(find_html_links(frame, {page_url}, links).too_many_links);
  CHECK(links.size() < max_page_link_bytes / 8000);
}

TEST_CASE("pages built to make a scan turn back are read to their end") {
  // A quadratic scan of any of these takes minutes.
  const std::pair<const char*, const char*> cases[] = {
      {"", "<"},
      {"", "<p a=\"="},
      {"<!--", "->"},
      {"<script><!--", "<script"},
      {"<title>", "</"},
      {"<svg>", "<style>"},
      {"<svg>", "<g></x>"},
      {"<a href='", "&aaaa"},
      {"<p ", "a "},
      {"<style>", "url( "},
      {"<img srcset='a ", "("},
      {"<meta http-equiv=content-type content='", "charset "},
  };
  for (const auto& [start, piece] : cases) {
    const std::string page =
        start + repeated(piece, 300'000) + "'\"\"'>--></script></title></style><p><a href=end>";
    for (const bool assets : {false, true}) {
      INFO(start << piece);
      const LinkList links = scan(page, "", assets);
      REQUIRE_FALSE(links.empty());
      CHECK(links[links.size() - 1].text == "end");
    }
  }
}

TEST_CASE("generated pages give the links that Gumbo finds") {
  // "@" becomes a number, so that each link is one of a kind. Gumbo 0.10 joins the name of a repeated
  // attribute that has no value to the next name; "n@=1" is there to take that fault.
  std::string_view all_pieces =
      "<a n@=1 href=@>|<a n@=1 href=\"@\">|<A n@=1\nHREF = '@' href=x>|<area n@=1 href=@ />|<a n@=1 href=|"
      "<a | n@=1 href=@|<link n@=1 rel=next href=@>|<iframe n@=1 src=@>|</iframe>|</a>|"
      "<p title=\"|<div class='|<span>|</div |<b id=\"x y\">|\"|'|=| |>|>|<|</|/|<!--|-->|--!>|-|<!|<?|"
      "<script>|</script>|</script |<style>|</style>|<title>|</title>|<textarea>|</textarea>|<noscript>|"
      "<![CDATA[|]]>|&amp;|&copy|&#x41|&notin;|é|some text that fills a part of a block|"
      "<svg><a n@=1 href=@><![CDATA[><a n@=1 href=@>]]></a><style><a n@=1 href=@></a></style></svg>";
  std::vector<std::string_view> pieces;
  while (!all_pieces.empty()) pieces.push_back(ascii::take_until(all_pieces, '|'));
  std::mt19937 random(1);
  std::size_t links = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string page = "<!DOCTYPE html><body>";
    for (int count = 0; count < 60; ++count) page += pieces[random() % pieces.size()];
    for (std::size_t at = 0; (at = page.find('@', at)) != std::string::npos;)
      page.replace(at, 1, std::to_string(at));
    INFO(page);
    const std::vector<std::string> expected = as_set(gumbo_links(page));
    REQUIRE(as_set(scanned_links(page, false)) == expected);
    REQUIRE(as_set(scanned_links(page, true)) == expected);
    links += expected.size();
  }
  CHECK(links > 4000);
}

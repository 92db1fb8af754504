#include "crawler/parse/html/text_digest.hpp"

#include "tests/support/catch.hpp"

using namespace seine;

TEST_CASE("a page's digest stays when only its markup changes") {
  const std::string other = GENERATE(
      as<std::string>(), "<!DOCTYPE html><title>News</title><p class=x id='9'>Fish &amp; chips</p>",
      "<title>News</title><script>var now = 1780000000; '</p>'</script><p>Fish & chips",
      "<title>News</title><style>p{color:red}</style><!-- built in 3 ms, <b> --><p>Fish &#38; chips<!-- cut",
      "<TITLE>\n  News\n</TITLE>\r\n<div><b>Fish</b>\t&\n<a href='/?session=1'>chips</a></div>",
      "<?xml version='1.0'?><title>News</title><input name=csrf value=123><script src='a.js'/>Fish & chips");
  CHECK(text_digest(other) == text_digest("<title>News</title><p>Fish & chips"));
}

TEST_CASE("a page's digest changes with its text") {
  const std::string other =
      GENERATE(as<std::string>(), "<title>Olds</title><p>Fish & chips", "<title>News</title><p>Fish & Chips",
               "<title>News</title><p>Fish & chips</p>and peas", "<title>News</title><p>Fish & chips < 3",
               "<title>News</title><p>Fish & chips<textarea>1</textarea>", "");
  CHECK(text_digest(other) != text_digest("<title>News</title><p>Fish & chips"));
}

#include "crawler/parse/html/page_content.hpp"

#include <charconv>
#include <seine/hash.hpp>
#include <utility>

#include "crawler/parse/html/css_urls.hpp"
#include "crawler/parse/html/tokenizer.hpp"
#include "frontier/admission/url_date.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

using html::Attribute;
using html::Element;

constexpr std::size_t most_read_bytes = 1 << 20;
constexpr std::size_t most_features = 4096;  // of each kind
constexpr std::size_t most_url_pieces = 32;
constexpr std::size_t longest_word = 24;  // anything longer is an id
constexpr std::size_t shortest_id = 16;
constexpr std::size_t numbers_in_a_row = 8;
constexpr std::int64_t pages_around = 10;  // how far a list of pages reaches

constexpr ByteSet separators = white_space.with(",;\"'`[]{}()<>|");
constexpr ByteSet ascii_word_ends = separators.with_non_ascii();
constexpr ByteSet digits("0123456789");
constexpr ByteSet query_marks("%=?");
constexpr ByteSet address_marks_and_digits = digits.with("/%=");

bool has_any(std::string_view text, const ByteSet& bytes) { return bytes.span_outside(text) < text.size(); }

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string_view take(std::string_view& rest, std::size_t length) {
  const std::string_view piece = rest.substr(0, length);
  rest.remove_prefix(piece.size());
  return piece;
}

// A run of ASCII, or of other characters: those scripts may put no space before a number.
std::string_view take_word(std::string_view& rest) {
  take(rest, separators.span(rest));
  if (rest.empty() || is_ascii(rest.front())) return take(rest, ascii_word_ends.span_outside(rest));
  return take(rest, std::ranges::find_if(rest, is_ascii) - rest.begin());
}

std::int64_t value_of(std::string_view number) {
  std::int64_t value = 0;
  std::from_chars(number.begin(), number.substr(0, 15).end(), value);
  return value;
}

void add(std::vector<std::uint64_t>& features, std::string_view text, std::uint64_t kind) {
  if (!text.empty() && features.size() < most_features) features.push_back(hash_key(text, kind).low);
}

class ContentScan {
 public:
  explicit ContentScan(UrlView url) : target_(percent::decode(url.target())) {
    for (std::string_view rest = target_; !rest.empty() && url_words_.size() < most_url_pieces;) {
      const std::string_view piece = take(rest, std::max<std::size_t>(digits_and_letters.span(rest), 1));
      if (digits_and_letters.has(piece.front())) url_words_.push_back(piece);
    }
    for (std::string_view rest = target_; !rest.empty() && url_numbers_.size() < most_url_pieces;) {
      take(rest, digits.span_outside(rest));
      if (!rest.empty()) url_numbers_.push_back(value_of(take(rest, digits.span(rest))));
    }
  }

  Content run(std::string_view bytes, std::size_t most_bytes) && {
    html::Tokenizer tokenizer(bytes);
    std::string_view rest = bytes;
    for (html::Tag tag; tokenizer.next(html::Tokenizer::Mode::html, tag); rest = tokenizer.rest()) {
      read_text(rest.substr(0, tag.name.data() - rest.data() - (tag.is_end ? 2 : 1)), true);
      if (bytes.size() - tokenizer.rest().size() > most_bytes) return std::move(content_);
      if (tag.is_end) continue;
      if (tag.element != Element::script) read_source(tag[Attribute::src]);
      for (const Attribute source :
           {Attribute::lazy_src, Attribute::data, Attribute::poster, Attribute::lazy_background})
        read_source(tag[source]);
      for (const Attribute sources : {Attribute::srcset, Attribute::lazy_srcset})
        read_source(tag[sources].substr(0, tag[sources].find(' ')));
      if (tag.has(Attribute::style))
        html::for_each_css_url(tag[Attribute::style], [&](std::string_view url, auto) { read_source(url); });
      // A script may hold the page's text as data. Its numbers are mostly times and ids.
      if (tag.element == Element::script) read_text(tokenizer.take_raw_text(tag.name), false);
    }
    read_text(rest, true);
    return std::move(content_);
  }

 private:
  void read_text(std::string_view rest, bool with_numbers) {
    phrase_.clear();
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
      if (!is_ascii(word.front())) {
        phrase_ += word;
      } else if (!has_any(word, address_marks_and_digits)) {
        add_word(word);
      } else if (with_numbers && has_any(word, digits) &&
                 !(has_any(word, query_marks) && word.find('/') != ascii::npos)) {
        read_number(word);
      }
    }
    add(content_.phrases, phrase_, 0);
  }

  // Unless it says nothing: it is an id, a part of a date, or in the page's own URL.
  void add_word(std::string_view word) {
    std::string_view stem = word;
    while (!stem.empty() && !ascii::is_letter(stem.back())) stem.remove_suffix(1);
    if (word.size() <= longest_word && !stem.empty() && !is_calendar_word(stem) &&
        std::ranges::none_of(url_words_, [&](std::string_view own) { return ascii::same(own, stem); }))
      phrase_.append(word) += ' ';
  }

  // Single numbers soon repeat in a table of small ones, and rows of them do not.
  void read_number(std::string_view word) {
    std::string text;
    while (!word.empty()) {
      text += take(word, digits.span_outside(word));
      const std::string_view number = take(word, digits.span(word));
      const auto is_near = [&](std::int64_t own) { return std::abs(own - value_of(number)) <= pages_around; };
      text += std::ranges::any_of(url_numbers_, is_near) ? "#" : number;
    }
    add(content_.numbers, text, 1);
    row_.append(text) += ' ';
    if (++numbers_read_ % numbers_in_a_row == 0) add(content_.rows, std::exchange(row_, {}), 2);
  }

  // A picture may be all that a page has. A query counts only where it passes on a number of the page's own,
  // since others defeat caches.
  void read_source(std::string_view source) {
    if (source.empty()) return;
    if (ascii::starts_with(source, "data:")) return add(content_.phrases, source, 3);
    std::string text;
    for (std::string_view path = ascii::take_until(source, '?'); !path.empty();) {
      std::string_view segment = ascii::take_until(path, '/');
      segment = ascii::take_until(segment, ';');
      if (path.empty() || segment.size() < shortest_id) text.append(segment) += '/';
    }
    while (!source.empty()) {
      std::string_view value = ascii::take_until(source, '&');
      ascii::take_until(value, '=');
      if (value.size() < shortest_id && digits.span(value) == value.size() &&
          std::ranges::count(url_words_, value) > 0)
        text += value;
    }
    add(content_.phrases, text, 3);
  }

  const std::string target_;
  std::vector<std::string_view> url_words_;
  std::vector<std::int64_t> url_numbers_;
  std::string phrase_;
  std::string row_;
  std::size_t numbers_read_ = 0;
  Content content_;
};

}  // namespace

Content content_of_text(std::string_view bytes, UrlView url, std::size_t most_bytes) {
  return ContentScan(url).run(bytes.substr(0, most_read_bytes), most_bytes);
}

Content content_of_file(std::string_view bytes, std::uint64_t size) {
  return {.phrases = {hash_key(bytes.substr(0, most_read_bytes), size).low}};
}

}  // namespace seine

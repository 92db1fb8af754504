#include "crawler/parse/html/tokenizer.hpp"

#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/skim.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {
namespace {

using ascii::npos;

constexpr ByteSet unquoted_value_ends = white_space.with(">");
constexpr ByteSet tag_name_ends = white_space.with("/>");
constexpr ByteSet attribute_name_ends = white_space.with("/>=");
constexpr ByteSet angle_brackets("<>");

std::string_view take(std::string_view& text, std::size_t length) {
  const std::string_view piece(text.data(), length);
  text.remove_prefix(length);
  return piece;
}

// From the "after attribute name" state to the end of the value, if there is one.
std::string_view take_value(std::string_view& text) {
  take(text, white_space.span(text));
  if (!text.starts_with('=')) return {};
  take(text, 1);
  take(text, white_space.span(text));
  if (text.starts_with('"') || text.starts_with('\'')) {
    const char quote = take(text, 1).front();
    return ascii::take_until(text, quote);
  }
  return take(text, unquoted_value_ends.span_outside(text));
}

}  // namespace

bool Tag::has_keyword(Attribute attribute, std::string_view word) const {
  const std::string_view value = (*this)[attribute];
  return value.find('&') == npos ? ascii::same(value, word) : ascii::same(decode_references(value), word);
}

bool Tokenizer::next(Mode mode, Tag& tag) {
  for (;;) {
    if (mode == Mode::skim) at_ = std::min(skim(page_, at_), page_.size());
    if (!move_to('<')) return false;
    tag.is_end = rest().starts_with("</");
    const std::size_t name = at_ + (tag.is_end ? 2 : 1);
    if (name < page_.size() && ascii::is_letter(page_[name])) {
      at_ = name;
      return read_tag(tag);
    }
    skip_non_tag(mode);
  }
}

bool Tokenizer::read_tag(Tag& tag) {
  std::string_view text = rest();
  tag.name = take(text, tag_name_ends.span_outside(text));
  tag.element = elements[tag.name];
  tag.clear_attributes();
  tag.self_closing = false;
  while (!text.empty() && text.front() != '>') {
    tag.self_closing = text.front() == '/';
    if (tag_name_ends.has(text.front())) {
      take(text, 1);
    } else {
      // A name's first byte may be "=".
      const Attribute attribute =
          attributes[take(text, 1 + attribute_name_ends.span_outside(text.substr(1)))];
      tag.add(attribute, take_value(text));
    }
  }
  at_ = text.empty() ? page_.size() : page_.size() - text.size() + 1;
  return !text.empty();
}

void Tokenizer::skip_non_tag(Mode mode) {
  const std::string_view text = rest();
  if (text.starts_with("<!--")) {
    skip_comment();
  } else if ((mode == Mode::foreign || mode == Mode::xml) && text.starts_with("<![CDATA[")) {
    move_past("]]>");
  } else if (mode == Mode::xml && text.starts_with("<?")) {
    move_past("?>");
  } else if (text.starts_with("<!") || text.starts_with("<?") || text.starts_with("</")) {
    move_past(">");  // a DOCTYPE or a "bogus comment", whatever quotes it holds
  } else {
    ++at_;
  }
}

void Tokenizer::skip_comment() {
  // "<!-->" is a whole comment, but "<!--!>" is not.
  const std::size_t start = at_;
  while (move_past(">")) {
    const std::string_view comment = page_.substr(start, at_ - start);
    if (comment.ends_with("-->") || comment.substr(4).ends_with("--!>")) return;
  }
}

std::string_view Tokenizer::take_raw_text(std::string_view element_name) {
  const std::size_t start = at_;
  while (move_to('<') && !at_tag("</", element_name)) ++at_;
  return page_.substr(start, at_ - start);
}

// After "<!--", a "<script" makes the next "</script" part of the text; "-->" undoes both.
void Tokenizer::skip_script() {
  enum class State { plain, escaped, double_escaped };
  for (State state = State::plain;; ++at_) {
    if (state == State::plain) {
      move_to('<');
    } else {
      at_ += angle_brackets.span_outside(rest());
    }
    if (at_ == page_.size()) return;

    if (page_[at_] == '>') {
      if (page_.substr(0, at_).ends_with("--")) state = State::plain;
    } else if (at_tag("</", "script")) {
      if (state != State::double_escaped) return;
      state = State::escaped;
    } else if (state == State::plain && rest().starts_with("<!--")) {
      state = State::escaped;
    } else if (state == State::escaped && at_tag("<", "script")) {
      state = State::double_escaped;
    }
  }
}

std::string_view Tokenizer::take_foreign_text() {
  const std::size_t start = at_;
  while (move_to('<') && rest().starts_with("<![CDATA[")) move_past("]]>");
  return page_.substr(start, at_ - start);
}

bool Tokenizer::move_to(char c) {
  if (at_ < page_.size() && page_[at_] == c) return true;
  at_ = std::min(page_.find(c, at_), page_.size());
  return at_ < page_.size();
}

bool Tokenizer::move_past(std::string_view text) {
  const std::size_t found = page_.find(text, at_);
  at_ = found == npos ? page_.size() : found + text.size();
  return found != npos;
}

bool Tokenizer::at_tag(std::string_view opening, std::string_view name) const {
  const std::string_view text = rest();
  const std::size_t length = opening.size() + name.size();
  return text.size() > length && text.starts_with(opening) &&
         ascii::same(text.substr(opening.size(), name.size()), name) && tag_name_ends.has(text[length]);
}

}  // namespace seine::html

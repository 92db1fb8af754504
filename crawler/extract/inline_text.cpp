#include "crawler/extract/inline_text.hpp"

#include <utility>

#include "base/ascii.hpp"
#include "crawler/parse/html/plain_text.hpp"
#include "frontier/url/percent.hpp"

namespace seine::extract {
namespace {

bool is_alphanumeric(char c) { return ascii::is_letter(c) || ascii::is_digit(c); }
bool is_one_of(char c, std::string_view set) { return set.find(c) != ascii::npos; }

// `rest` follows an ampersand. The next piece of text may complete the reference.
bool may_be_reference(std::string_view rest) {
  const auto end = std::ranges::find_if_not(rest, [](char c) { return is_alphanumeric(c) || c == '#'; });
  return end == rest.end() || *end == ';';
}

std::string destination(std::string_view url) {
  const std::size_t last_semicolon = url.rfind(';');
  std::string text = "(";
  for (std::size_t i = 0; i < url.size(); ++i) {
    const char c = url[i];
    if (c <= ' ' || c == 0x7F || is_one_of(c, "()<>\\`|\"")) {
      percent::append_escape(c, text);
    } else {
      const bool is_reference = c == '&' && last_semicolon != ascii::npos && i < last_semicolon &&
                                may_be_reference(url.substr(i + 1));
      text += is_reference ? "&amp;" : std::string(1, c);
    }
  }
  return text + ')';
}

}  // namespace

std::string fence_for(std::string_view code, std::size_t least) {
  std::size_t run = 0;
  for (const char c : code) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');  // NOLINT(modernize-return-braced-init-list)
}

void InlineText::begin_content() {
  if (break_is_due_ && place == Place::paragraph) {
    text_ += is_markdown_ ? "\\\n" : "\n";
    line_start_ = text_.size();
  } else if ((space_is_due_ || break_is_due_) && !text_.empty()) {
    text_ += ' ';
  }
  space_is_due_ = break_is_due_ = false;
  if (!is_markdown_) return;
  const auto begin_emphasis = [&] {
    if (emphasis_depth_ > 0 && emphasis_begin_ == ascii::npos) emphasis_begin_ = text_.size();
  };
  if (!emphasis_is_inside_link_) begin_emphasis();
  if (!link_.empty() && !std::exchange(link_is_written_, true)) text_ += '[';
  begin_emphasis();
}

void InlineText::append_escaped(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_alphanumeric(c) || c == ' ') {
      text_ += c;
      continue;
    }
    const std::string_view line = std::string_view(text_).substr(line_start_);
    const std::string_view rest = text.substr(i + 1);
    const bool begins_a_block =
        place == Place::paragraph &&
        (line.empty() ? is_one_of(c, "#>-+=|:")
                      : is_one_of(c, ".)") && (rest.empty() || rest.front() == ' ') && line.size() < 10 &&
                            std::ranges::all_of(line, ascii::is_digit));
    const bool is_in_a_word =
        i > 0 && is_alphanumeric(text[i - 1]) && !rest.empty() && is_alphanumeric(rest[0]);
    if (begins_a_block || is_one_of(c, "\\`*[]<~") || (c == '_' && !is_in_a_word) ||
        (c == '&' && may_be_reference(rest)) || (c == '|' && place == Place::cell) ||
        (c == '#' && place == Place::heading && (rest.empty() || rest.front() == '#')))
      text_ += '\\';
    text_ += c;
  }
}

void InlineText::add_text(std::string_view text) {
  std::string line = "x";  // so that a space at the start is kept
  append_to_line(text, line);
  const std::string_view words = ascii::trim(std::string_view(line).substr(1));
  space_is_due_ |= line.starts_with("x ");
  if (words.empty()) return;
  // An exclamation mark would turn a link into an image.
  if (!link_.empty() && !link_is_written_ && text_.ends_with('!')) space_is_due_ = true;
  begin_content();
  is_markdown_ ? append_escaped(words) : void(text_ += words);
  space_is_due_ = line.ends_with(' ');
}

void InlineText::add_code(std::string_view code) {
  // A line that begins "[`a]:" would define a link, and vanish.
  const bool may_end_a_label =
      !link_.empty() && (code.find("]:") != ascii::npos || code.find('[') > code.find(']') ||
                         (code.starts_with(':') && code_end_ == text_.size() && code_.ends_with(']')));
  if (!is_markdown_ || may_end_a_label || as_line(code).empty()) return add_text(code);
  space_is_due_ |=
      ascii::is_space(code.front()) || (!link_.empty() && !link_is_written_ && text_.ends_with('!'));
  begin_content();
  if (code_end_ == text_.size()) {
    text_.resize(code_begin_);
    if (emphasis_begin_ != ascii::npos) emphasis_begin_ = std::min(emphasis_begin_, code_begin_);
    while (!emphases_.empty() && emphases_.back().end > code_begin_) emphases_.pop_back();
  } else {
    code_.clear();
    code_begin_ = text_.size();
  }
  for (const char c : as_line(code)) code_ += c == '|' && place == Place::cell ? "\\|" : std::string(1, c);
  const std::string fence = fence_for(code_, 1);
  const char* padding = code_.starts_with('`') || code_.ends_with('`') ? " " : "";
  text_ += fence + padding + code_ + padding + fence;
  // Past this length a space parts two spans, or joining many would take quadratic time.
  constexpr std::size_t longest_joined = 1000;
  code_end_ = text_.size();
  space_is_due_ = ascii::is_space(code.back()) || code_.size() > longest_joined;
}

void InlineText::add_image(std::string_view alternative, std::string_view url) {
  if (!is_markdown_ || url.empty()) return;
  space_is_due_ |= text_.ends_with('!');
  begin_content();
  text_ += "![";
  append_escaped(as_line(alternative));
  text_ += ']' + destination(url);
}

bool InlineText::add_break() {
  return !text_.empty() && std::exchange(break_is_due_, true) && place == Place::paragraph;
}

void InlineText::open_link(std::string_view url) {
  if (link_depth_++ == 0 && is_markdown_) link_ = url;
}

void InlineText::close_link() {
  if (--link_depth_ > 0) return;
  end_link();
  link_.clear();
}

void InlineText::end_link() {
  if (std::exchange(link_is_written_, false)) text_ += ']' + destination(link_);
}

void InlineText::open_emphasis(std::string_view marker) {
  if (emphasis_depth_++ > 0) return;
  marker_ = marker;
  emphasis_is_inside_link_ = link_depth_ > 0;
}

void InlineText::close_emphasis() {
  if (--emphasis_depth_ == 0) end_emphasis();
}

void InlineText::end_emphasis() {
  const std::size_t begin = std::exchange(emphasis_begin_, ascii::npos);
  if (begin == ascii::npos) return;
  if (emphases_.empty() || emphases_.back().end < begin) {
    emphases_.push_back({begin, text_.size(), marker_});
  } else if (emphases_.back().marker == marker_) {
    emphases_.back().end = text_.size();
  }
}

// CommonMark reads a marker as such only where it "flanks" the text. Elsewhere it would show.
bool InlineText::can_mark(const Emphasis& emphasis) const {
  const auto flanks = [&](std::size_t inside, std::size_t outside) {
    const char next = outside < text_.size() ? text_[outside] : ' ';
    return is_alphanumeric(text_[inside]) ||
           (static_cast<unsigned char>(next) < 0x80 && !is_alphanumeric(next));
  };
  return flanks(emphasis.begin, emphasis.begin - 1) && flanks(emphasis.end - 1, emphasis.end);
}

std::string InlineText::take() {
  if (emphasis_is_inside_link_) end_emphasis();
  end_link();
  end_emphasis();
  std::string marked;
  std::size_t done = 0;
  for (const Emphasis& emphasis : emphases_) {
    if (!can_mark(emphasis)) continue;
    marked.append(text_, done, emphasis.begin - done).append(emphasis.marker);
    marked.append(text_, emphasis.begin, emphasis.end - emphasis.begin).append(emphasis.marker);
    done = emphasis.end;
  }
  marked.append(text_, done);
  text_.clear();
  emphases_.clear();
  line_start_ = 0;
  code_end_ = ascii::npos;
  space_is_due_ = break_is_due_ = false;
  return marked;
}

}  // namespace seine::extract

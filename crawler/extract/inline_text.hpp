// The text of one paragraph, heading or cell, as CommonMark or as plain text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seine::extract {

// Whatever the page's text holds is escaped, so that it stays text.
class InlineText {
 public:
  enum class Place { paragraph, heading, cell };

  explicit InlineText(bool is_markdown) : is_markdown_(is_markdown) {}

  Place place = Place::paragraph;

  void add_text(std::string_view);
  void add_code(std::string_view);
  void add_image(std::string_view alternative, std::string_view url);
  // Two in a row end a paragraph, which it leaves to the caller, and returns true.
  bool add_break();

  // A link or an emphasis stays open past `take`, and shows only where it has text. The outermost counts.
  void open_link(std::string_view url);
  void close_link();
  void open_emphasis(std::string_view marker);
  void close_emphasis();

  // Its lines are separated by line feeds. It then starts anew.
  std::string take();

 private:
  struct Emphasis {
    std::size_t begin;
    std::size_t end;
    std::string_view marker;
  };

  void begin_content();
  void end_link();
  void end_emphasis();
  void append_escaped(std::string_view);
  bool can_mark(const Emphasis&) const;

  bool is_markdown_;
  std::string text_;
  std::size_t line_start_ = 0;
  bool space_is_due_ = false;
  bool break_is_due_ = false;

  std::string link_;
  int link_depth_ = 0;
  bool link_is_written_ = false;
  std::string_view marker_;
  int emphasis_depth_ = 0;
  bool emphasis_is_inside_link_ = false;
  std::size_t emphasis_begin_ = std::string::npos;
  std::vector<Emphasis> emphases_;

  // The last code span, which one that follows at once has to join.
  std::string code_;
  std::size_t code_begin_ = 0;
  std::size_t code_end_ = std::string::npos;
};

// A run of backticks that is longer than any in `code`.
std::string fence_for(std::string_view code, std::size_t least);

}  // namespace seine::extract

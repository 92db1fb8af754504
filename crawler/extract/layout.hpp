// A document cut into blocks, each of which is kept or left out as a whole.
#pragma once

#include "crawler/extract/roles.hpp"

namespace seine::extract {

// A paragraph, a heading, an item of a list, a listing of code, or a whole table of data.
struct Block {
  NodeId element = 0;   // the innermost one that begins a line and holds all of it
  Tag kind = Tag::div;  // of the nearest element that says what it is
  std::string text;     // on one line
  std::uint32_t words = 0;
  std::uint32_t link_words = 0;
  std::uint32_t strong_words = 0;
  std::uint32_t links = 0;
  std::uint32_t page_links = 0;  // those that lead to a place on the same page
  std::uint32_t images = 0;
  Roles inline_roles;  // that all of its words have

  // Of a block that is long enough to be a sentence, the words outside its links.
  std::uint32_t prose_words() const { return words - link_words >= 10 ? words - link_words : 0; }
};

// An element, and the sums over the blocks inside it.
struct Region : Purpose {
  static constexpr std::uint32_t no_block = UINT32_MAX;

  std::uint32_t block = no_block;  // of a text or an image that is shown
  bool begins_a_word = false;      // a text that a style sheet parts from the one before
  bool is_data_table = false;
  std::uint32_t blocks = 0;
  std::uint32_t words = 0;
  std::uint32_t link_words = 0;
  std::uint32_t prose_words = 0;
  std::uint32_t images = 0;
  std::uint32_t headings = 0;
  bool has_title = false;  // an h1
};

struct Layout {
  explicit Layout(const Document&);

  const Document& document;
  std::vector<Region> regions;  // by node
  std::vector<Block> blocks;
};

// The address of an image, which a script may be meant to fill in. Empty for a placeholder or a tracker.
std::string_view image_source(const Document&, NodeId image);

}  // namespace seine::extract

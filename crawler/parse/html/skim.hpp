#pragma once

#include <cstddef>
#include <string_view>

namespace seine::html {

// Passes over text and over tags that cannot bear on links to pages, 64 bytes at a time.
//
// The tokenizer is in its data state at `from`. The result is the place of a "<" at which it is in that
// state too, or npos. No comment, and no start tag of an element that `matters_without_assets`, lies
// between the two. Whatever is in doubt stops the skim, so it never decides what a page means.
std::size_t skim(std::string_view page, std::size_t from);

}  // namespace seine::html

#pragma once

#include "crawler/extract/main_content.hpp"

namespace seine::extract {

enum class TextFormat {
  markdown,  // CommonMark, with GitHub's tables
  plain,
};

// The kept blocks. It ends with a line feed, unless it is empty.
std::string write_blocks(const Layout&, const KeptBlocks&, TextFormat);

}  // namespace seine::extract

// From a page's bytes to its main content:
//
//   Document (tree) -> Layout (blocks) -> model (scores) -> main_content (kept blocks) -> write_blocks
#pragma once

#include "crawler/extract/model.hpp"
#include "crawler/extract/writer.hpp"

namespace seine::extract {

struct Page {
  Page(std::string_view bytes, std::string_view content_type, UrlView url, bool whole)
      : document(bytes, content_type, url),
        metadata(metadata_of(document)),
        layout(document),
        kept(whole ? whole_page(layout) : main_content(layout, score_blocks(layout, metadata))) {}

  std::string write(TextFormat format) const { return write_blocks(layout, kept, format); }

  const Document document;
  const Metadata metadata;
  const Layout layout;
  KeptBlocks kept;
};

}  // namespace seine::extract

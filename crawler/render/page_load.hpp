// Loads one page in a tab, lets it settle, scrolls through it, and takes its snapshot.
//
// The page runs on virtual time: its clock stands still while a request is under way, and otherwise jumps to
// its next timer. So a timer of three seconds costs nothing, and a wait for a host's turn trips none.
#pragma once

#include "crawler/render/page_requests.hpp"
#include "crawler/warc/exchange.hpp"

namespace seine::render {

struct LoadedPage {
  Snapshot snapshot;
  Rendering rendering;                 // without its reason and its links
  std::optional<TabLost::Cause> lost;  // the tab; the snapshot may then lack any part
};

LoadedPage load_page(Tab&, const PageJob&, const RenderOptions&);

}  // namespace seine::render

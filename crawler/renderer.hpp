#pragma once

#include <memory>

#include "crawler/page_processor.hpp"
#include "crawler/render/render_options.hpp"

namespace seine {

// Runs the pages that need it in a browser, and adds their snapshots to their responses. It comes before the
// archive, which stores both, and before the reader, which takes links from both.
class Renderer final : public PageProcessor {
 public:
  // It borrows the options, and starts the browser. Throws render::BrowserUnavailable.
  explicit Renderer(const RenderOptions&);
  ~Renderer() override;

  bool would_wait(Visit&) const override;
  void process(Visit&, LinkList&) const override;
  void abandon() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace seine

#pragma once

#include "crawler/fetch/fetch_options.hpp"
#include "crawler/page_processor.hpp"
#include "crawler/warc/archive.hpp"

namespace seine {

// Writes each request and its response to the archive, and notes their place in the outcome.
class Archiver final : public PageProcessor {
 public:
  // In a cluster, `node` tells this archive from those of the other nodes.
  Archiver(Archive& archive, const FetchOptions& fetching, std::uint32_t node)
      : archive_(archive), fetching_(fetching), node_(node) {}

  void process(Visit&, LinkList&) const override;

 private:
  Archive& archive_;
  const FetchOptions& fetching_;
  const std::uint32_t node_;
};

}  // namespace seine

#pragma once

#include "frontier/admission/rules.hpp"
#include "frontier/model/partitioning.hpp"

namespace seine {

// The links of the open batch that belong to other partitions. They are committed with their pages, and
// enter the statistics where they arrive. Without a slot there are none.
class Outbox {
 public:
  using Foreign = std::vector<std::pair<std::uint32_t, Candidates::Item>>;

  Outbox(const std::optional<PartitionSlot>& slot, Fingerprinter fingerprint)
      : slot_(slot), fingerprint_(fingerprint), sent_(slot ? 4096 : 0) {}

  // Takes the links for other partitions out of the candidates. It needs no lock; the others do.
  Foreign divert(Candidates&, UrlView page) const;
  void add(const Foreign&, Candidates&, std::string_view via);

  std::size_t bytes() const { return batcher_.bytes(); }
  // `next` is the manifest's count of batches.
  std::optional<MessageBatch> seal(std::uint64_t& next);

 private:
  const std::optional<PartitionSlot>& slot_;
  Fingerprinter fingerprint_;
  MessageBatcher batcher_;
  // Sent lately. A link that every page of a site has is a repeat here, and need not travel to learn that.
  struct SentLink {
    Key fingerprint;
    float cash_sent = 0;
    float cash_held = 0;  // of the repeats since
  };
  std::vector<SentLink> sent_;
};

}  // namespace seine

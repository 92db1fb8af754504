#pragma once

#include <algorithm>

#include "frontier/runtime/plugins.hpp"

namespace seine {

// The plug-ins for a crawl that is all in one partition, which is always owned and gets every link.
class SingleMachine final : public Assignor, public Router, public Peers {
 public:
  explicit SingleMachine(Partition& partition) : partition_(partition), state_(partition.state()) {}

  Leases lease(std::size_t most, const std::function<Leases(std::size_t)>& from_partitions) override {
    return from_partitions(most);
  }
  std::vector<bool> write(std::span<const Commit> commits) override { return Commit::write_each(commits); }
  const CrawlReader& reader() const override { return partition_.reader(); }
  void close() override { partition_.close(); }

  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource source,
                             std::span<const UrlMetadata> metadata) override {
    return partition_.offer(seeds, source, metadata);
  }
  UrlStates forget(std::span<const std::string> canonical_urls) override {
    UrlStates states;
    for (const std::string& url : canonical_urls) states.push_back(partition_.forget(url));
    return states;
  }
  BatchFill backlog() override { return partition_.batch_fill(); }

  bool has_seed_list(Key digest) override {
    return state_.locked([&] { return std::ranges::count(state_.manifest.seed_lists, digest) > 0; });
  }
  void note_seed_list(Key digest) override {
    constexpr std::size_t most_seed_lists = 16;
    state_.locked([&] {
      std::vector<Key>& lists = state_.manifest.seed_lists;
      if (lists.size() == most_seed_lists) lists.erase(lists.begin());
      lists.push_back(digest);
      state_.manifest_changed = true;
    });
  }
  bool has_seed_at(UrlView url) const override { return state_.rules.has_seed_at(url); }

  std::uint32_t partitions() const override { return 1; }
  Fingerprinter fingerprinter() const override { return state_.fingerprinter; }
  Rules& rules() override { return state_.rules; }
  const Store& store(std::uint32_t) const override { return state_.store; }

  Partition& partition() { return partition_; }

 private:
  Partition& partition_;
  PartitionState& state_;
};

}  // namespace seine

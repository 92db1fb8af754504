// The three things in which a cluster differs from one machine. Any thread may call any method.
#pragma once

#include "frontier/runtime/owned_partition.hpp"

namespace seine {

// Who owns a partition. It fills the runtime's PartitionSet, and answers for what is owned elsewhere.
class Assignor {
 public:
  virtual ~Assignor() = default;

  // Decides how many leases the owned partitions may give now, and whether the whole crawl has finished.
  virtual Leases lease(std::size_t most, const std::function<Leases(std::size_t)>& from_partitions) = 0;
  // A Commit::Writer that stores nothing for a partition that has another owner by now.
  virtual std::vector<bool> write(std::span<const Commit>) = 0;
  virtual const CrawlReader& reader() const = 0;

  // Whether the store is out of reach, so that a write would wait until it is back.
  virtual bool waits_for_store() const { return false; }
  // Calls that wait for the store give up after this long, now and later.
  virtual void limit_waiting(Duration) {}
  // The runtime's threads have stopped. This makes the last commit, and gives the partitions up.
  virtual void close() = 0;
};

// How a link reaches the partition that owns it. Partition gives the meaning of `offer` and `forget`.
class Router {
 public:
  virtual ~Router() = default;

  virtual std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                                     std::span<const UrlMetadata>) = 0;
  virtual UrlStates forget(std::span<const std::string> canonical_urls) = 0;
  // How much those two have left for the coming commits.
  virtual BatchFill backlog() = 0;
  // Whether all that they have sent to other partitions has arrived.
  virtual bool has_delivered() { return true; }

  // Before and after each commit: the links from and to other partitions.
  virtual void receive() {}
  virtual void send() {}

  // These two let a run skip a long list that an earlier one has offered whole.
  virtual bool has_seed_list(Key digest) = 0;
  virtual void note_seed_list(Key digest) = 0;
  // Whether a seed of any run has the URL's host, with or without "www.". An https seed stands for no http
  // URL.
  virtual bool has_seed_at(UrlView) const = 0;
};

// How a call reaches the node that owns its partition. A node is named by its id, and this one by "".
class Peers {
 public:
  using Answer = std::function<std::string(std::string_view request)>;

  virtual ~Peers() = default;

  virtual std::uint32_t partitions() const = 0;
  virtual Fingerprinter fingerprinter() const = 0;
  // Those that all partitions of this node share.
  virtual Rules& rules() = 0;
  // To read what a partition has committed.
  virtual const Store& store(std::uint32_t partition) const = 0;

  virtual std::vector<std::string> nodes() const { return {""}; }
  // As of a moment ago. Nothing if it had no owner.
  virtual std::optional<std::string> owner_of(std::uint32_t /*partition*/) const { return ""; }
  // How long a partition may be without an owner.
  virtual Duration patience() const { return {}; }

  // Nothing if the node does not answer. It may have run the call all the same.
  virtual std::optional<std::string> ask(const std::string& /*node*/, const std::string& /*request*/) {
    return {};
  }
  // Once this returns, the function before it is not running. With an empty one, no call is answered.
  virtual void answer_with(const Answer&) {}

  // For seeds that go straight to their partitions: lets every node know that links may lead to their hosts.
  virtual void widen_scope(std::span<const std::string_view> /*seeds*/) {}
  // Before a call that offers seeds or links. It learns of the seeds that other nodes were given.
  virtual void expect_links() {}
};

}  // namespace seine

#pragma once

#include <filesystem>
#include <memory>
#include <seine/filter.hpp>

#include "server/resp/records.hpp"

namespace seine::resp {

enum class Outcome : char {
  added,
  seen,
  // The refusals, which change nothing.
  full,
  too_many_layers,
  no_memory,
};
constexpr bool is_refusal(Outcome outcome) { return outcome > Outcome::seen; }

enum class Adding {
  if_absent,
  always,    // a cuckoo filter takes one more copy
  replayed,  // the same, and past every limit: the item was once accepted
};

// A Bloom or cuckoo filter as the commands see one. It knows nothing of the log.
class NamedFilter {
 public:
  // Makes an empty one, or loads the record's snapshot if it has one.
  static std::shared_ptr<NamedFilter> open(const FilterRecord&, const std::filesystem::path& folder);
  // The memory of an empty one. Throws as a filter's constructor does for values out of range.
  static std::uint64_t memory_for(const FilterRecord&);

  virtual ~NamedFilter() = default;

  Hash128 hash(std::string_view item) const { return hash_key(item, record.seed); }

  // Gives each item its outcome. `memory()` grows by at most `spare`.
  virtual void add(std::span<const Hash128>, Adding, std::uint64_t spare, Outcome* outcomes) = 0;
  // Only a cuckoo filter erases, or counts past 1.
  virtual bool erase(Hash128) { return false; }
  virtual unsigned count(Hash128) const = 0;

  // The refusal that any new item would meet, or else `added`.
  virtual Outcome outlook(std::uint64_t spare) const = 0;

  virtual std::vector<LayerStats> layers() const = 0;
  // What counts against the limit: each layer in whole pages.
  std::uint64_t memory() const { return memory_; }

  // What a snapshot is made of, a file each.
  virtual std::vector<const Filter*> parts() const = 0;

  FilterRecord record;
  Batch changed = 0;                 // the last one that changed it
  std::uint64_t skipped_logged = 0;  // the log lags behind `record.skipped`

 protected:
  explicit NamedFilter(FilterRecord with) : record(std::move(with)) {}
  static std::uint64_t in_pages(std::uint64_t bytes) { return (bytes + 4095) / 4096 * 4096; }
  void measure();

 private:
  std::uint64_t memory_ = 0;
};

}  // namespace seine::resp

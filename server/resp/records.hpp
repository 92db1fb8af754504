// What is stored of the named filters, in the byte form of storage/codec.hpp. Fields may be added at the
// end of a record; any other change needs a new version in catalog.cpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace seine::resp {

// The changes that are logged as one, and so survive a crash together or not at all. They count from 1.
using Batch = std::uint64_t;

enum class FilterType { bloom = 0, cuckoo = 1 };

struct FilterRecord {
  std::uint64_t id = 0;  // never used again
  std::uint32_t database = 0;
  std::string name;
  FilterType type = FilterType::bloom;
  std::uint64_t capacity = 0;
  double error_rate = 0;
  std::uint64_t seed = 0;
  std::uint32_t expansion = 0;  // 0 for a filter that may not grow
  // Kept only to be reported.
  std::uint32_t bucket_size = 0;
  std::uint32_t max_iterations = 0;

  std::uint64_t accepted = 0;
  std::uint64_t skipped = 0;
  std::uint64_t erased = 0;

  Batch saved = 0;  // the last one that its snapshot holds
  std::uint32_t saved_files = 0;

  void fields(auto& io) {
    io(id, database, name, type, capacity, error_rate, seed, expansion, bucket_size, max_iterations, accepted,
       skipped, erased, saved, saved_files);
  }
};

struct Change {
  enum class Kind { none = 0, create = 1, drop = 2, add = 3, erase = 4 };

  Kind kind = Kind::none;
  std::uint64_t filter = 0;
  std::uint64_t skipped = 0;  // the filter's whole count, since a repeat is worth no sync of its own
  std::string hashes;         // of the items added or erased, 16 bytes each
  FilterRecord created;

  void fields(auto& io) { io(kind, filter, skipped, hashes, created); }
};

struct Catalog {
  std::uint64_t secret = 0;  // seeds the log's checksums, so that no client's bytes pass for a batch
  std::uint64_t next_id = 1;
  Batch log_start = 1;
  std::vector<FilterRecord> filters;

  void fields(auto& io) { io(secret, next_id, log_start, filters); }
};

}  // namespace seine::resp

#pragma once

#include <cstddef>
#include <seine/filter.hpp>
#include <string>

namespace seine {

// A Cuckoo has no slot for a key. Nothing was changed for that key, and no earlier key is lost.
struct FilterFull : std::runtime_error {
  FilterFull(const std::string& message, std::size_t keys_taken)
      : std::runtime_error(message), taken(keys_taken) {}
  // How many keys at the start of the batch went in, and have their results.
  std::size_t taken;
};

// A cuckoo filter of fixed size: it can erase, in about a third of a CountingBloom's memory.
//
// Every insert stores one more copy of the key's fingerprint, whatever it returns. That is what makes
// erasing safe when two keys share a fingerprint. An insert throws FilterFull when no slot can be freed,
// which for distinct keys comes a little past the capacity. Copies of a key share two buckets, of 4 to 8
// slots each, so they bring it on sooner: to count repeats, use a CountingBloom.
//
// `contains` and `count` are lock-free, and never miss a key that is being moved. Inserting and erasing
// take one lock, and so does `save` while it copies.
class Cuckoo : public Filter {
 public:
  explicit Cuckoo(const FilterOptions& options = {}) : Filter(FilterKind::cuckoo, options) {}
  static Cuckoo load(const std::filesystem::path& path) { return {FilterKind::cuckoo, path}; }

  // Inserts only if `contains` is false, in one step: for streams with many repeats. A key for which it
  // returns false was not inserted, and must not be erased.
  bool insert_if_absent(std::string_view key) { return insert_if_absent(hash_key(key, options().seed)); }
  bool insert_if_absent(Hash128 key);

  // Takes back one insert of the key. Returns false, and changes nothing, if the key is absent.
  // Erase only what was inserted: erasing a false positive removes another key, which then goes missing.
  bool erase(std::string_view key) { return erase(hash_key(key, options().seed)); }
  bool erase(Hash128 key);

  // Inserts less erasures of the key. It may be too high, and is never too low.
  unsigned count(std::string_view key) const { return count(hash_key(key, options().seed)); }
  unsigned count(Hash128 key) const;

 private:
  using Filter::Filter;
};

}  // namespace seine

// About a hundred records of URLs, compressed together, as one member of a sorted set in Redis.
//
// A member begins with its bound, which is no less than any of its keys, and less than all keys of the next.
// So Redis finds a key's block by lexical order. The last block has the greatest possible bound.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/key.hpp"

namespace seine {

// A field of a hash, which is a key's 16 bytes, and its value.
struct PackedRecord {
  std::string field;
  std::string value;
};

// The value that hides a packed record until the next packing drops both. No record begins like this.
inline constexpr std::string_view erased_record = "\xFF\xFF erased";

// A record's key, if that follows from the record. It then need not be stored.
// All who use a store must have the same one. Null derives none.
using KeyOfRecord = std::function<std::optional<Key>(std::string_view record)>;

class PackedBlock {
 public:
  static constexpr std::size_t most_records = 128;

  // The only block of a table that has none.
  explicit PackedBlock(const KeyOfRecord&);
  // Throws std::runtime_error if it is damaged.
  PackedBlock(std::string_view member, const KeyOfRecord&);

  static std::string_view bound_of(std::string_view member);
  const std::string& bound() const { return bound_; }
  std::size_t size() const { return values_.size(); }
  // In ascending order of their fields.
  std::string_view field(std::size_t index) const;
  std::string_view value(std::size_t index) const;
  std::optional<std::string> find(std::string_view field) const;

  // The members that replace this one. The changes are in ascending order, and within its bound.
  std::vector<std::string> with(std::span<const PackedRecord> changes) const;

 private:
  const KeyOfRecord& key_of_;
  std::string bound_;
  std::string fields_;
  std::string text_;
  std::vector<std::pair<std::size_t, std::size_t>> values_;  // where each lies in `text_`, and its length
};

}  // namespace seine

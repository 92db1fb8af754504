// What stands behind a Filter: one implementation for each kind, and one for a mapped file.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <seine/filter.hpp>
#include <span>
#include <vector>

#include "table.hpp"

namespace seine::detail {

using Tables = std::vector<std::unique_ptr<Table>>;

class Core {
 public:
  Core(FilterKind of_kind, const FilterOptions& with_options) : kind(of_kind), options(with_options) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  virtual ~Core() = default;

  virtual bool insert(Hash128 key) = 0;
  virtual bool contains(Hash128 key) const = 0;
  // By default a batch is prefetched a little ahead, and goes through the two above.
  virtual void insert_many(std::span<const Hash128> keys, bool* results);
  virtual void contains_many(std::span<const Hash128> keys, bool* results) const;
  // By default keys are hashed, and go through the two above.
  virtual void hash_and_insert(std::span<const std::string_view> keys, bool* results);
  virtual void hash_and_look_up(std::span<const std::string_view> keys, bool* results) const;

  virtual std::size_t table_count() const { return 1; }
  virtual const Table& table(std::size_t index) const = 0;
  // Names each block or bucket that a lookup of the key may read.
  virtual void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const = 0;
  // While this is held, a word-by-word copy of the tables misses no key.
  virtual std::unique_lock<std::mutex> hold_for_copy() const { return {}; }
  virtual void verify() const {}

  const FilterKind kind;
  const FilterOptions options;
};

// Each makes an empty filter if it is given no tables.
std::unique_ptr<Core> make_bloom_core(FilterKind kind, const FilterOptions& options, Tables tables);
std::unique_ptr<Core> make_counting_core(const FilterOptions& options, Tables tables);
std::unique_ptr<Core> make_cuckoo_core(const FilterOptions& options, Tables tables);
std::unique_ptr<Core> make_core(FilterKind kind, const FilterOptions& options, Tables tables = {});

}  // namespace seine::detail

// What stands behind a Filter: one implementation for each kind, one for a mapped file and one for a
// directory.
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
  virtual void insert_many(std::span<const Hash128> keys, bool* results) = 0;
  virtual void contains_many(std::span<const Hash128> keys, bool* results) const = 0;
  // By default keys are hashed, and go through the two above.
  virtual void hash_and_insert(std::span<const std::string_view> keys, bool* results);
  virtual void hash_and_look_up(std::span<const std::string_view> keys, bool* results) const;

  virtual std::vector<LayerStats> layer_stats() const = 0;
  virtual double error_rate() const = 0;
  virtual void save(const std::filesystem::path&) const = 0;
  virtual void verify() const {}
  virtual void set_single_writer(bool /*promised*/) {}
  // Only a ScalableBloom has a use for these two.
  virtual std::uint64_t room() const { return 0; }
  virtual void sync() {}

  const FilterKind kind;
  const FilterOptions options;
};

// A filter that is its tables, and never frees one.
class TableCore : public Core {
 public:
  using Core::Core;

  // By default a batch is prefetched a little ahead, and goes through the single calls.
  void insert_many(std::span<const Hash128> keys, bool* results) override;
  void contains_many(std::span<const Hash128> keys, bool* results) const override;
  // By default each table is a layer.
  std::vector<LayerStats> layer_stats() const override;
  double error_rate() const override;
  void save(const std::filesystem::path&) const final;

  virtual std::size_t table_count() const { return 1; }
  virtual const Table& table(std::size_t index) const = 0;
  // Names each block or bucket that a lookup of the key may read.
  virtual void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const = 0;
  // While this is held, a word-by-word copy of the tables misses no key.
  virtual std::unique_lock<std::mutex> hold_for_copy() const { return {}; }
};

// Takes keys in batches of any size. A source hands all of its keys to one.
using KeySink = std::function<void(std::span<const Hash128>)>;
using KeySource = std::function<void(const KeySink&)>;

// Layers hold different keys, so their false positives are independent.
inline double either(double rate, double other) { return rate + (1 - rate) * other; }
FilterStats sum_of(std::span<const LayerStats> layers);

// Each but the static one makes an empty filter if it is given no tables.
std::unique_ptr<TableCore> make_bloom_core(FilterKind kind, const FilterOptions& options, Tables tables);
std::unique_ptr<TableCore> make_counting_core(const FilterOptions& options, Tables tables);
std::unique_ptr<TableCore> make_cuckoo_core(const FilterOptions& options, Tables tables);
std::unique_ptr<TableCore> make_static_core(const FilterOptions& options, Tables tables);
std::unique_ptr<TableCore> make_core(FilterKind kind, const FilterOptions& options, Tables tables = {});

}  // namespace seine::detail

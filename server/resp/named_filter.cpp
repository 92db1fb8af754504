#include "server/resp/named_filter.hpp"

#include <algorithm>
#include <array>
#include <seine/cuckoo.hpp>
#include <seine/sizing.hpp>

#include "server/resp/catalog.hpp"

namespace seine::resp {
namespace {

FilterOptions options_of(const FilterRecord& record) {
  return {.capacity = record.capacity, .error_rate = record.error_rate, .seed = record.seed};
}

// The filter would grow, or overfill, by itself. So it is given no more items at once than its newest layer
// has room for, and at that edge one item decides.
class NamedBloom final : public NamedFilter {
 public:
  NamedBloom(const FilterRecord& with, const std::filesystem::path& folder)
      : NamedFilter(with),
        filter_(with.saved_files > 0
                    ? Filter::load(snapshot_file(folder, with, 0))
                    : Filter(with.expansion > 0 ? FilterKind::scalable_bloom : FilterKind::bloom,
                             options_of(with))) {
    update_room();
  }

  void add(std::span<const Hash128> items, Adding adding, std::uint64_t spare, Outcome* outcomes) override {
    const std::uint64_t ceiling = memory() + spare;
    // Not by its own count, which has some items twice after a snapshot during inserts.
    if (record.expansion == 0) room_ = record.capacity - std::min(record.accepted, record.capacity);
    std::array<bool, 256> is_new;
    while (!items.empty()) {
      const auto taken =
          items.first(std::clamp<std::size_t>(room_, 1, std::min(items.size(), is_new.size())));
      items = items.subspan(taken.size());
      if (room_ == 0) {
        *outcomes++ = add_to_full_layer(taken[0], adding, ceiling);
        continue;
      }
      if (taken.size() == 1) {
        is_new[0] = filter_.insert(taken[0]);
      } else {
        filter_.insert_many(taken, is_new);
      }
      for (const bool added : std::span(is_new).first(taken.size())) {
        *outcomes++ = added ? Outcome::added : Outcome::seen;
        room_ -= added ? 1 : 0;
      }
    }
  }

  unsigned count(Hash128 item) const override { return filter_.contains(item) ? 1 : 0; }
  Outcome outlook(std::uint64_t spare) const override {
    if (record.expansion == 0) return record.accepted < record.capacity ? Outcome::added : Outcome::full;
    return room_ == 0 && next_layer_ > spare ? Outcome::no_memory : Outcome::added;
  }
  std::vector<LayerStats> layers() const override { return filter_.layer_stats(); }
  std::vector<const Filter*> parts() const override { return {&filter_}; }

 private:
  Outcome add_to_full_layer(Hash128 item, Adding adding, std::uint64_t ceiling) {
    if (filter_.contains(item)) return Outcome::seen;
    if (adding != Adding::replayed) {
      if (record.expansion == 0) return Outcome::full;
      if (memory() + next_layer_ > ceiling) return Outcome::no_memory;
    }
    try {
      filter_.insert(item);
    } catch (const OutOfMemory&) {
      return Outcome::no_memory;
    }
    update_room();
    return Outcome::added;
  }

  void update_room() {
    const LayerStats newest = layers().back();
    room_ = newest.capacity - std::min(newest.keys, newest.capacity);
    // A small filter doubles, at a tighter rate. A larger one grows by about half.
    const std::uint64_t bytes = filter_.stats().bytes;
    next_layer_ = in_pages(bytes < (64 << 10) ? newest.bytes * 5 / 2 : bytes * 3 / 4);
    measure();
  }

  Filter filter_;
  std::uint64_t room_ = 0;
  std::uint64_t next_layer_ = 0;  // at most
};

// A row of cuckoo filters. Where an item goes depends only on what they hold, so a replay puts it there too.
class NamedCuckoo final : public NamedFilter {
 public:
  NamedCuckoo(const FilterRecord& with, const std::filesystem::path& folder) : NamedFilter(with) {
    for (std::size_t part = 0; part < with.saved_files; ++part)
      take(Cuckoo::load(snapshot_file(folder, with, part)));
    if (layers_.empty()) take(Cuckoo(options_of(with)));
  }

  void add(std::span<const Hash128> items, Adding adding, std::uint64_t spare, Outcome* outcomes) override {
    const std::uint64_t ceiling = memory() + spare;
    for (const Hash128 item : items)
      *outcomes++ =
          adding == Adding::if_absent && count(item) > 0 ? Outcome::seen : place(item, adding, ceiling);
  }

  bool erase(Hash128 item) override {
    for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
      if (!layer->filter.erase(item)) continue;
      --layer->keys;
      return true;
    }
    return false;
  }

  unsigned count(Hash128 item) const override {
    unsigned copies = 0;
    for (const Layer& layer : layers_) copies += layer.filter.count(item);
    return copies;
  }

  Outcome outlook(std::uint64_t spare) const override {
    return std::ranges::all_of(layers_, &Layer::is_full) ? outlook_for_growth(memory() + spare)
                                                         : Outcome::added;
  }

  std::vector<LayerStats> layers() const override {
    std::vector<LayerStats> all;
    for (const Layer& layer : layers_) all.push_back(layer.filter.layer_stats().front());
    return all;
  }

  std::vector<const Filter*> parts() const override {
    std::vector<const Filter*> all;
    for (const Layer& layer : layers_) all.push_back(&layer.filter);
    return all;
  }

 private:
  static constexpr std::size_t most_layers = 32;
  static constexpr unsigned most_copies = 8;  // in a layer

  struct Layer {
    Cuckoo filter;
    std::uint64_t keys;

    bool is_full() const { return keys >= filter.options().capacity; }
    bool try_insert(Hash128 item) {
      // The filter would refuse one more copy too, but only after a long search.
      if (is_full() || filter.count(item) >= most_copies) return false;
      try {
        filter.insert(item);
      } catch (const FilterFull&) {
        return false;
      }
      ++keys;
      return true;
    }
  };

  // By the keys and not the layers: a few copies of one item fill its buckets, and must not double the
  // memory each time.
  FilterOptions next_layer() const {
    std::uint64_t keys = 0;
    for (const Layer& layer : layers_) keys += layer.keys;
    FilterOptions next = options_of(record);
    next.capacity = std::max(next.capacity, keys);
    return next;
  }

  Outcome outlook_for_growth(std::uint64_t ceiling) const {
    if (record.expansion == 0) return Outcome::full;
    if (layers_.size() >= most_layers) return Outcome::too_many_layers;
    const FilterOptions next = next_layer();
    const bool fits = memory() + in_pages(cuckoo_shape(next.capacity, next.error_rate).bytes()) <= ceiling;
    return fits ? Outcome::added : Outcome::no_memory;
  }

  Outcome place(Hash128 item, Adding adding, std::uint64_t ceiling) {
    for (Layer& layer : layers_) {
      if (layer.try_insert(item)) return Outcome::added;
    }
    if (adding != Adding::replayed) {
      if (const Outcome growth = outlook_for_growth(ceiling); is_refusal(growth)) return growth;
    }
    try {
      take(Cuckoo(next_layer()));
    } catch (const OutOfMemory&) {
      return Outcome::no_memory;
    }
    layers_.back().try_insert(item);
    return Outcome::added;
  }

  void take(Cuckoo filter) {
    const std::uint64_t keys = filter.stats().keys;
    layers_.push_back({std::move(filter), keys});
    measure();
  }

  std::vector<Layer> layers_;
};

}  // namespace

std::shared_ptr<NamedFilter> NamedFilter::open(const FilterRecord& record,
                                               const std::filesystem::path& folder) {
  if (record.type == FilterType::cuckoo) return std::make_shared<NamedCuckoo>(record, folder);
  return std::make_shared<NamedBloom>(record, folder);
}

std::uint64_t NamedFilter::memory_for(const FilterRecord& record) {
  if (record.type == FilterType::cuckoo)
    return in_pages(cuckoo_shape(record.capacity, record.error_rate).bytes());
  if (record.expansion == 0) return in_pages(blocked_shape(record.capacity, record.error_rate).bytes());
  return in_pages(first_layer_shape(record.capacity, record.error_rate).bytes());
}

void NamedFilter::measure() {
  memory_ = 0;
  for (const LayerStats& layer : layers()) memory_ += in_pages(layer.bytes);
}

}  // namespace seine::resp

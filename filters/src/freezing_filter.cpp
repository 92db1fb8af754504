#include "freezing_filter.hpp"

#include "file.hpp"

namespace seine::detail {
namespace {

Tables shards_without_keys(unsigned count) {
  Tables shards;
  while (shards.size() < count) shards.push_back(build_shard({1, 0}, 0, {}));
  return shards;
}

Tables first_live_layer(const FreezePlan& plan, std::uint64_t keys) {
  Tables layers;
  layers.push_back(std::make_unique<Table>(FilterKind::scalable_bloom, plan.live_layer(keys, {}).value()));
  layers.back()->memory.populate();
  return layers;
}

// Those of a group of keys that the frozen layer lacks, and their answers from the live layers.
template <std::size_t most>
struct Unfrozen {
  Unfrozen(std::span<const Hash128> all, const bool* is_frozen) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      keys[count] = all[i];
      places[count] = static_cast<std::uint16_t>(i);
      count += is_frozen[i] ? 0 : 1;
    }
    std::fill_n(results.begin(), count, false);
  }

  std::size_t count = 0;
  std::array<Hash128, most> keys;
  std::array<std::uint16_t, most> places;
  std::array<bool, most> results;
};

}  // namespace

FreezingFilter::Saved FreezingFilter::Saved::load(const std::filesystem::path& path,
                                                  const FilterOptions& options) {
  LoadedFile file = read_file(path, FilterKind::static_filter);
  const FilterOptions its = file.layout.options();
  if (its.seed != options.seed || its.error_rate != options.error_rate ||
      its.memory_limit != options.memory_limit) {
    throw BadFilterFile(path.string() + " belongs to another filter");
  }
  return {std::move(file.tables), file.layout.records.front().mark};
}

FreezingFilter::FreezingFilter(const FilterOptions& options, FingerprintFile file, std::optional<Saved> saved,
                               const VectorPath& path)
    : options_(options),
      path_(path),
      plan_(options, file.label().shards),
      frozen_(saved ? std::move(saved->shards) : shards_without_keys(file.label().shards)),
      live_([this](auto live) { return plan_.live_layer(keys(), live); },
            first_live_layer(plan_, frozen_.stats().keys)),
      file_(std::move(file)) {
  keys_ = frozen_.stats().keys;
  const std::optional<std::size_t> frozen_runs = saved ? file_.runs_at(saved->mark) : 0;
  if (frozen_runs) {
    unfrozen_.assign(file_.runs().begin() + static_cast<std::ptrdiff_t>(*frozen_runs), file_.runs().end());
  } else {
    file_.truncate(0);
    missing_from_file_ = Missing::frozen_keys;
  }
}

void FreezingFilter::insert(std::span<const Hash128> keys, bool* results) {
  for (std::size_t at = 0; at < keys.size(); at += group_size)
    insert_group(keys.subspan(at, std::min(group_size, keys.size() - at)), results + at);
}

void FreezingFilter::insert_group(std::span<const Hash128> keys, bool* results) {
  const Gate::Pass pass = gate_.enter();
  const std::size_t first = live_.first();
  path_.in_shards(frozen_, keys, results);
  Unfrozen<group_size> rest(keys, results);
  std::fill_n(results, keys.size(), false);

  // Nobody is told of a key that could not be queued. It passes for a repeat until its layer is frozen.
  const auto queue_winners = [&] {
    std::size_t winners = 0;
    for (std::size_t i = 0; i < rest.count; ++i) {
      rest.keys[winners] = rest.keys[i];
      winners += rest.results[i] ? 1 : 0;
    }
    if (winners == 0) return;
    keys_.fetch_add(winners, std::memory_order_relaxed);
    queue_.push({rest.keys.data(), winners});
    for (std::size_t i = 0; i < rest.count; ++i) results[rest.places[i]] = rest.results[i];
  };
  try {
    path_.insert_hashes(live_, first, 0, {rest.keys.data(), rest.count}, rest.results.data());
  } catch (...) {
    queue_winners();
    throw;
  }
  queue_winners();
}

void FreezingFilter::contains(std::span<const Hash128> keys, bool* results) const {
  for (std::size_t at = 0; at < keys.size(); at += group_size) {
    const auto group = keys.subspan(at, std::min(group_size, keys.size() - at));
    const Gate::Pass pass = gate_.enter();
    const std::size_t first = live_.first();
    path_.in_shards(frozen_, group, results + at);
    Unfrozen<group_size> rest(group, results + at);
    path_.contains_hashes(live_, first, 0, {rest.keys.data(), rest.count}, rest.results.data());
    for (std::size_t i = 0; i < rest.count; ++i) results[at + rest.places[i]] = rest.results[i];
  }
}

// An older layer's "seen" may not outlast the freeze that is under way, so only the newest is asked.
void FreezingFilter::keep(std::span<const Hash128> keys) {
  std::array<bool, group_size> results;
  for (std::size_t at = 0; at < keys.size(); at += group_size) {
    const auto group = keys.subspan(at, std::min(group_size, keys.size() - at));
    contains(group, results.data());
    keys_.fetch_add(std::ranges::count(std::span(results).first(group.size()), false),
                    std::memory_order_relaxed);
    const Gate::Pass pass = gate_.enter();
    path_.insert_hashes(live_, live_.count() - 1, 0, group, results.data());
    queue_.push(group);
  }
}

std::uint64_t FreezingFilter::room() const {
  // After a restart, keys that the frozen layer cannot tell apart count once.
  if (options_.memory_limit > 0 && frozen_.error_rate() > plan_.frozen_rate()) return 0;
  return plan_.most_keys() - std::min(plan_.most_keys(), keys());
}

double FreezingFilter::error_rate() const {
  const Gate::Pass pass = gate_.enter();
  double rate = std::min(frozen_.error_rate(), 1.0);
  for (std::size_t i = live_.first(); i < live_.count(); ++i) rate = either(rate, live_[i].error_rate());
  return rate;
}

std::vector<LayerStats> FreezingFilter::layer_stats() const {
  std::vector<LayerStats> layers{frozen_.stats()};
  const bool has_frozen = layers.front().keys > 0;
  const Gate::Pass pass = gate_.enter();
  for (std::size_t i = live_.first(); i < live_.count(); ++i) layers.push_back(live_[i].stats());
  layers.back().bytes += queue_.bytes();

  // The frozen layer may have keys of the live ones already, which must count once.
  std::uint64_t uncounted = keys();
  for (LayerStats& layer : std::span(layers).subspan(1))
    uncounted -= layer.keys = std::min(layer.keys, uncounted);
  if (!has_frozen) {
    layers.erase(layers.begin());
    layers.front().bytes += frozen_.allocated_bytes();
    return layers;
  }
  layers.front().keys = uncounted;
  layers.front().capacity = options_.memory_limit > 0 ? plan_.most_keys() : uncounted;
  layers.front().bytes = frozen_.allocated_bytes();
  return layers;
}

bool FreezingFilter::has_work() const {
  const std::size_t first = live_.first();
  return live_.count() > first + 1 || is_run_due();
}

bool FreezingFilter::is_over_memory_limit() const {
  return options_.memory_limit > 0 && sum_of(layer_stats()).bytes > options_.memory_limit;
}

void FreezingFilter::do_work(const KeySource& source) {
  const std::scoped_lock lock(working_);
  freeze_full_layers(source);
  if (is_run_due()) write_queue();
}

void FreezingFilter::freeze_all(const KeySource& source, const KeySource& more) {
  const std::scoped_lock lock(working_);
  if (more) import_keys(more, false);
  freeze_every_layer(source);
}

void FreezingFilter::save(const std::filesystem::path& path, const KeySource& source) {
  const std::scoped_lock lock(working_);
  const std::uint64_t mark = freeze_every_layer(source);
  file_.sync();
  FileWriter writer(path, options_);
  for (std::size_t i = 0; i < frozen_.count(); ++i) {
    writer.add(frozen_[i], frozen_.count());
    if (is_run_due()) write_queue();
  }
  writer.commit(mark);
}

void FreezingFilter::sync(FingerprintFile& journal) {
  const std::scoped_lock lock(working_);
  if (is_run_due()) write_queue();
  if (journal_mark_ != file_.mark()) {
    file_.sync();
    journal.truncate(0);
    journal_mark_ = file_.mark();
    journaled_ = 0;
  }
  const std::span<Hash128> collected = queue_.collect();
  if (collected.size() > journaled_) journal.append(collected.subspan(journaled_));
  journaled_ = collected.size();
  journal.sync();
}

void FreezingFilter::write_queue() {
  journaled_ = 0;  // a run reorders the keys, even if it fails
  constexpr std::size_t longest_run = 1 << 26;
  for (std::span<Hash128> keys = queue_.collect(); !keys.empty();) {
    const std::span<Hash128> run = keys.first(std::min(keys.size(), longest_run));
    file_.append(run);
    unfrozen_.push_back(file_.runs().back());
    keys = keys.subspan(run.size());
  }
  queue_.clear();
}

void FreezingFilter::import_keys(const KeySource& source, bool are_frozen) {
  std::vector<Hash128> run;
  std::uint64_t imported = 0;
  const auto write_run = [&] {
    file_.append(run);
    if (!are_frozen) unfrozen_.push_back(file_.runs().back());
    imported += run.size();
    run.clear();
  };
  source([&](std::span<const Hash128> keys) {
    run.insert(run.end(), keys.begin(), keys.end());
    if (run.size() >= plan_.run_keys(std::max(imported, this->keys()))) write_run();
    if (is_run_due()) write_queue();
  });
  if (!run.empty()) write_run();
}

// Filling the file is slow, and only a rebuild needs it. Most shards have room to spare, so the full ones may
// go on taking keys for as long as the mean rate holds.
bool FreezingFilter::needs_whole_file() const {
  if (missing_from_file_ != Missing::frozen_keys) return missing_from_file_ == Missing::any_keys;
  if (unfrozen_.empty()) return false;
  double rate = frozen_.error_rate();
  for (std::size_t i = 0; i < frozen_.count(); ++i) {
    std::uint64_t keys = 0;
    file_.read(unfrozen_, i, [&](std::span<const Hash128> segment) { keys += segment.size(); });
    rate += error_rate_of(frozen_[i].static_shape(), static_cast<double>(keys)) / frozen_.count();
  }
  return rate > plan_.frozen_rate() || options_.memory_limit > 0;
}

void FreezingFilter::freeze_full_layers(const KeySource& source) {
  if (live_.count() > live_.first() + 1) freeze(live_.count() - 1, source);
  // A layer that was made while the freezing was behind is too large to wait until it is full.
  const std::size_t count = live_.count();
  if (count > live_.first() + 1 || !plan_.is_oversized(live_[count - 1].spec, keys())) return;
  live_.grow_past(count);
  freeze(count, source);
}

std::uint64_t FreezingFilter::freeze_every_layer(const KeySource& source) {
  freeze_full_layers(source);
  const std::size_t count = live_.count();
  if (live_[count - 1].cells_in_use() == 0) return freeze(count - 1, source);
  live_.grow_past(count);
  const std::uint64_t mark = freeze(count, source);
  freeze_full_layers(source);
  return mark;
}

std::uint64_t FreezingFilter::freeze(std::size_t end, const KeySource& source) {
  gate_.drain();
  std::uint64_t mark = 0;
  try {
    mark = freeze_runs(source);
  } catch (const BadFilterFile&) {
    if (!source) throw;
    missing_from_file_ = Missing::any_keys;
    unfrozen_.clear();
    file_.truncate(0);
    mark = freeze_runs(source);
  }
  live_.retire_below(end);
  gate_.drain();
  live_.free_retired();

  // Keys that came from the file were never counted.
  const std::uint64_t frozen = frozen_.stats().keys;
  for (std::uint64_t counted = keys(); counted < frozen && !keys_.compare_exchange_weak(counted, frozen);) {
  }
  return mark;
}

std::uint64_t FreezingFilter::freeze_runs(const KeySource& source) {
  write_queue();
  if (needs_whole_file()) {
    import_keys(source, missing_from_file_ == Missing::frozen_keys);
    missing_from_file_ = Missing::nothing;
    write_queue();
  }
  const std::uint64_t mark = missing_from_file_ == Missing::nothing ? file_.mark() : 0;
  const std::vector<FingerprintFile::Run> runs = unfrozen_;
  if (runs.empty()) return mark;

  // Lookups may be reading these, also after a failure.
  struct Replaced {
    void free() {
      gate.drain();
      shards.clear();
      bytes = 0;
    }
    ~Replaced() { gate.drain(); }

    Gate& gate;
    Tables shards;
    std::uint64_t bytes = 0;
  } replaced{gate_, {}};
  replaced.shards.reserve(frozen_.count());

  std::vector<ShardKey> keys;
  for (std::size_t i = 0; i < frozen_.count(); ++i) {
    if (std::unique_ptr<Table> shard = next_shard(i, runs, missing_from_file_ != Missing::nothing, keys))
      replaced.bytes += replaced.shards.emplace_back(frozen_.replace(i, std::move(shard)))->spec.bytes;
    if (replaced.bytes > std::max<std::uint64_t>(frozen_.allocated_bytes() / 128, 256 << 10)) replaced.free();
    // Keys take more memory in the queue than in a live layer, so writing them comes first.
    if (is_run_due()) write_queue();
  }
  unfrozen_.erase(unfrozen_.begin(), unfrozen_.begin() + std::ssize(runs));
  return mark;
}

std::unique_ptr<Table> FreezingFilter::next_shard(std::size_t index,
                                                  std::span<const FingerprintFile::Run> runs,
                                                  bool may_overfill, std::vector<ShardKey>& keys) const {
  const KeySink take = [&, shards = frozen_.count()](std::span<const Hash128> segment) {
    const std::size_t before = keys.size();
    keys.resize(before + segment.size());
    std::ranges::transform(segment, keys.begin() + static_cast<std::ptrdiff_t>(before),
                           [=](Hash128 key) { return ShardKey(key, shards); });
  };
  keys.clear();
  file_.read(runs, index, take);
  if (keys.empty()) return nullptr;
  const Table& old = frozen_[index];
  const std::uint64_t together = old.cells_in_use() + keys.size();
  if (together <= old.spec.capacity || may_overfill) return merge_shard(old, keys);

  keys.clear();
  keys.reserve(together + together / 4);
  file_.read(file_.runs(), index, take);
  // The file may have a key twice, which must not count against the memory limit.
  if (!plan_.is_within_limit(keys.size())) {
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  }
  const auto [shape, capacity] = plan_.shard(index, keys.size());
  return build_shard(shape, capacity, keys);
}

}  // namespace seine::detail

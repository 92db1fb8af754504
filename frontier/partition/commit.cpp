#include "frontier/partition/commit.hpp"

#include <algorithm>

namespace seine {

std::optional<Commit> Commit::seal(PartitionState& state) {
  std::unique_lock committing(state.committing);
  return state.locked([&]() -> std::optional<Commit> {
    if (state.batch_fill() == BatchFill::none) return {};
    return Commit(state, std::move(committing));
  });
}

Commit::Commit(PartitionState& state, std::unique_lock<std::mutex> committing)
    : state_(&state), committing_(std::move(committing)) {
  Manifest& manifest = state.manifest;
  state.hosts.flush();
  pending_ = state.lifecycle.take_pending();
  // In pieces, since a scan or a compaction holds one value of every table in memory.
  constexpr std::size_t keys_per_log_entry = 4096;
  for (std::span<const Key> rest = pending_.accepted; !rest.empty();) {
    const auto keys = rest.first(std::min(rest.size(), keys_per_log_entry));
    state.buffer.put(Table::accepted_log, {manifest.filter.log_end++, 0}, log_entry(keys));
    rest = rest.subspan(keys.size());
  }
  state.unsaved_keys += pending_.accepted.size();
  messages_ = state.outbox.seal(manifest.next_batch);
  if (messages_) state.buffer.write(Table::outbox, {messages_->number, 0}, *messages_);
  manifest.stats.filter = state.seen_set_stats();
  state.manifest_changed = false;
  ++state.commits_sealed;
  manifest_ = manifest;
  // That list is in memory only, so the next run would have to scan all pages.
  if (!state.lifecycle.shallower_pages().empty())
    manifest_.rescan = std::max(manifest.rescan, Rescan::archived);
  if (state.options.slot) {
    manifest_.layers.clear();
    for (const LayerStats& layer : state.seen.filter().layer_stats())
      manifest_.layers.push_back({layer.keys, layer.capacity, layer.bytes, layer.fill, layer.frozen});
  }
  batch_ = &state.buffer.seal();
}

Commit::~Commit() {
  if (committing_)
    state_->failure.set(std::make_exception_ptr(std::runtime_error("an earlier commit has failed")));
}

std::vector<bool> Commit::write_each(std::span<const Commit> commits) {
  for (const Commit& commit : commits) commit.store().commit(commit.batch(), commit.manifest());
  return std::vector<bool>(commits.size(), true);
}

void Commit::make_durable(std::span<Commit> commits, Journal* journal, const Writer& write) try {
  if (commits.empty()) return;
  if (journal != nullptr) {
    JournalEntries& all = commits.front().pending_;
    for (Commit& other : commits.subspan(1)) {
      std::ranges::move(other.pending_.reports, std::back_inserter(all.reports));
      std::ranges::move(other.pending_.skips, std::back_inserter(all.skips));
      std::ranges::move(other.pending_.archived, std::back_inserter(all.archived));
    }
    if (commits.size() > 1) std::ranges::stable_sort(all.reports, {}, &Report::time);
    const std::string mark = journal->sync(all);
    for (Commit& commit : commits) commit.manifest_.journal_mark = mark;
  }
  const std::vector<bool> taken = write(commits);
  for (std::size_t i = 0; i < commits.size(); ++i) {
    if (taken[i]) commits[i].finish();
  }
} catch (...) {
  for (const Commit& commit : commits) commit.state_->failure.set(std::current_exception());
  throw;
}

void Commit::finish() {
  state_->seen.stored(pending_.accepted);
  if (const auto& slot = state_->options.slot; slot && messages_) slot->post(std::move(*messages_));
  std::unique_lock lock(state_->mutex);
  state_->manifest.journal_mark = std::move(manifest_.journal_mark);
  ++state_->commits_made;
  const Batch committed = state_->buffer.release();
  lock.unlock();
  committing_.unlock();
}

void commit(PartitionState& state) {
  if (std::optional<Commit> sealed = Commit::seal(state))
    Commit::make_durable({&*sealed, 1}, state.journal, Commit::write_each);
}

void commit_mark(PartitionState& state) {
  state.locked([&] { state.manifest_changed = true; });
  commit(state);
}

void commit_if_full(PartitionState& state) {
  if (state.locked([&] { return state.batch_fill(); }) == BatchFill::full) commit(state);
  if (filter_needs_freezing(state)) freeze_filter(state);
}

bool filter_needs_freezing(PartitionState& state) { return state.seen.filter().has_work(); }

void freeze_filter(PartitionState& state) {
  state.seen.freeze_if_due();
  // The stored statistics would otherwise show the layers that are gone.
  state.locked([&] { state.manifest_changed = true; });
}

bool filter_needs_saving(PartitionState& state) {
  const std::scoped_lock lock(state.mutex);
  // A slow crawl makes many small entries, each of which has to be read at a restart and erased at the save.
  constexpr std::uint64_t most_log_entries = 200'000;
  return state.manifest.filter.log_end - state.manifest.filter.log_start >= most_log_entries ||
         state.unsaved_keys >= std::max(state.options.limits.keys_between_filter_saves,
                                        state.manifest.stats.links.verdicts[Verdict::accepted] / 8);
}

void save_filter(PartitionState& state) {
  const std::scoped_lock one_at_a_time(state.saving);
  std::unique_lock lock(state.mutex);
  const FilterCheckpoint before = state.manifest.filter;
  const std::uint64_t keys = state.unsaved_keys;
  lock.unlock();

  // The copy has all that the log has so far, and perhaps URLs that are in no batch yet.
  state.seen.save(filter_file(state.store, before.file + 1));
  state.store.keep_file(filter_file(state.store, before.file + 1));
  state.seen.wait_for_admissions();

  state.locked([&] {
    state.manifest.filter = {state.options.filter, before.file + 1, before.log_end,
                             state.manifest.filter.log_end};
    for (auto position = before.log_start; position < before.log_end; ++position) {
      state.buffer.erase(Table::accepted_log, {position, 0});
    }
    state.unsaved_keys -= keys;
    state.manifest_changed = true;
  });
  commit(state);
  remove_other_filter_files(state.store, before.file + 1);
}

}  // namespace seine

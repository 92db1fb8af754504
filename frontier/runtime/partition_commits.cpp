// The Partition and its store: opening, committing, saving the filter, closing.
#include "base/random.hpp"
#include "frontier/runtime/partition.hpp"

namespace seine {
namespace {

// About what a changed host adds to a batch.
constexpr std::size_t bytes_per_host = 128;

Manifest opening_manifest(const Store& store, const FrontierOptions& options, Time now) {
  if (auto manifest = read_manifest(store)) {
    if (options.rules.scope == ScopeKind::prefix && manifest->has_seeds_without_prefix) {
      throw std::invalid_argument(
          "--scope cannot change to prefix: this crawl began with another scope, so the prefixes of its "
          "seeds were not kept. Use --include, or a new --dir");
    }
    // The last owner in a cluster may have been at a host just now, whatever its own clock recorded.
    if (!std::exchange(manifest->stopped_cleanly, false) || options.seat) manifest->last_recovery = now;
    manifest->version = crawl_format_version;  // each version so far only adds fields to the one before
    return std::move(*manifest);
  }
  return {.seed = options.seed.value_or(random_word()),
          .stopped_cleanly = false,
          .filter = {options.filter},
          .budgets = options.budgets.sites};
}

}  // namespace

Partition::Partition(Store& store, const Clock& clock, FrontierOptions options, Journal* journal, Start start)
    : store_(store),
      clock_(clock),
      journal_(journal),
      options_(std::move(options)),
      manifest_(opening_manifest(store, options_, clock.now())),
      buffer_(store),
      hosts_(buffer_, manifest_, options_),
      queues_(buffer_),
      lifecycle_(buffer_, manifest_, hosts_, queues_),
      scheduler_(
          options_, manifest_, buffer_, hosts_, queues_, lifecycle_,
          [this](UrlView url) { return rules_.judge_lists(url) != Verdict::accepted; }, clock.now()),
      outbox_(options_.seat, Fingerprinter(manifest_.seed)),
      fingerprint_(manifest_.seed),
      own_rules_(options_.seat ? nullptr
                               : std::make_unique<Rules>(options_.rules, fingerprint_,
                                                         options_.skip_log != SkipLog::none)),
      rules_(options_.seat ? *options_.seat->rules : *own_rules_),
      checks_{[this](UrlView url) { return locked([&] { return hosts_.is_one_too_many(url); }); },
              [this](Key fingerprint) { return seen_.has(fingerprint); },
              [this](Key fingerprint) {
                return locked([&] { return lifecycle_.set_aside_link(fingerprint).has_value(); });
              }},
      seen_(open_filter(start), store, options_.audit_share, [this] {
        options_.notify(
            "The filter has reached its memory limit. From now on the store checks every \"seen\" answer: "
            "the crawl gets slower, and loses no more pages.");
        commit();
      }) {
  store.scan(Table::scope, [&](Key, std::string_view additions) { rules_.restore_scope(additions); });
  for (Host* host : hosts_.restore_active(store)) scheduler_.reconsider(*host);
  if (journal_ != nullptr) journal_->open(manifest_.journal_mark);
  remove_other_filter_files(store, manifest_.filter.file);

  if (filter_rebuilt_) save_filter();
  adopt_rules();

  // The store has to say that a run is under way before that run contacts any host.
  commit_mark();
  if (manifest_.budgets != options_.budgets.sites) reopen_hosts_over_budget();
}

ScalableBloom Partition::open_filter(Start start) {
  RestoredFilter restored =
      restore_filter(store_, manifest_, options_, start == Start::rebuilding_the_filter);
  filter_rebuilt_ = restored.rebuilt;
  manifest_.filter_was_rebuilt |= restored.rebuilt;
  unsaved_keys_ = restored.replayed;
  return std::move(restored.filter);
}

void Partition::reopen_hosts_over_budget() {
  store_.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    if (decode<HostRecord>(bytes).state != HostState::over_budget) return;
    scheduler_.reconsider(*hosts_.find(key));
    commit_if_full();
  });
  manifest_.budgets = options_.budgets.sites;
  manifest_changed_ = true;
}

BatchFill Partition::batch_fill() const {
  const std::scoped_lock lock(mutex_);
  return batch_fill_locked();
}

BatchFill Partition::batch_fill_locked() const {
  const FrontierLimits& limits = options_.limits;
  const std::size_t bytes = buffer_.open_bytes() + outbox_.bytes() + hosts_.changed() * bytes_per_host +
                            lifecycle_.pending().skip_bytes;
  const std::size_t pages = lifecycle_.pending().settled;
  if (pages >= limits.batch_pages || bytes >= limits.batch_bytes) return BatchFill::full;
  if (2 * pages >= limits.batch_pages || 2 * bytes >= limits.batch_bytes) return BatchFill::enough;
  return bytes > 0 || manifest_changed_ ? BatchFill::some : BatchFill::none;
}

void Partition::commit_if_full() {
  if (batch_fill() == BatchFill::full) commit();
}

void Partition::commit_mark() {
  locked([&] { manifest_changed_ = true; });
  commit();
}

void Partition::commit() {
  const std::unique_ptr<Commit> commit = begin_commit();
  if (!commit) return;
  or_fail([&] {
    if (journal_ != nullptr) commit->manifest.journal_mark = journal_->sync(commit->pending);
    store_.commit(*commit->batch, encode(commit->manifest));
    commit->finish();
  });
}

std::unique_ptr<Partition::Commit> Partition::begin_commit() {
  std::unique_lock one_at_a_time(committing_);
  std::unique_ptr<Commit> commit =
      locked([&] { return batch_fill_locked() == BatchFill::none ? nullptr : seal(); });
  if (commit) {
    commit->partition_ = this;
    commit->one_at_a_time_ = std::move(one_at_a_time);
  }
  return commit;
}

std::unique_ptr<Partition::Commit> Partition::seal() {
  auto commit = std::make_unique<Commit>();
  hosts_.flush();
  commit->pending = lifecycle_.take_pending();
  if (const std::vector<Key>& accepted = commit->pending.accepted; !accepted.empty()) {
    buffer_.put(Table::accepted_log, {manifest_.filter.log_end++, 0}, log_entry(accepted));
    unsaved_keys_ += accepted.size();
  }
  commit->mail_ = outbox_.seal(manifest_.next_batch);
  if (const auto& mail = commit->mail_) buffer_.write(Table::outbox, {mail->number, 0}, *mail);
  manifest_.stats.filter = seen_set_stats();
  manifest_changed_ = false;
  commit->manifest = manifest_;
  // That list is in memory only, so the next run would have to scan all pages.
  if (!lifecycle_.shallower_pages().empty())
    commit->manifest.rescan = std::max(manifest_.rescan, Rescan::archived);
  if (options_.seat) {
    commit->manifest.layers.clear();
    for (const LayerStats& layer : seen_.filter().layer_stats())
      commit->manifest.layers.push_back({layer.keys, layer.capacity, layer.bytes, layer.fill});
  }
  commit->batch = &buffer_.seal();
  return commit;
}

void Partition::Commit::finish() {
  Partition& partition = *std::exchange(partition_, nullptr);
  partition.seen_.stored(pending.accepted);
  if (const auto& seat = partition.options_.seat; seat && mail_) seat->post(std::move(*mail_));
  std::unique_lock lock(partition.mutex_);
  partition.manifest_.journal_mark = std::move(manifest.journal_mark);
  const Batch committed = partition.buffer_.release();
  lock.unlock();
}

Partition::Commit::~Commit() {
  if (partition_ == nullptr) return;
  const std::scoped_lock lock(partition_->mutex_);
  if (!partition_->failure_)
    partition_->failure_ = std::make_exception_ptr(std::runtime_error("an earlier commit has failed"));
}

bool Partition::filter_needs_saving() const {
  const std::scoped_lock lock(mutex_);
  // A slow crawl makes many small entries, each of which has to be read at a restart and erased at the save.
  constexpr std::uint64_t most_log_entries = 200'000;
  return manifest_.filter.log_end - manifest_.filter.log_start >= most_log_entries ||
         unsaved_keys_ >= std::max(options_.limits.keys_between_filter_saves,
                                   manifest_.stats.links.verdicts[Verdict::accepted] / 4);
}

void Partition::save_filter() {
  const std::scoped_lock one_at_a_time(saving_);
  std::unique_lock lock(mutex_);
  const FilterCheckpoint before = manifest_.filter;
  const std::uint64_t keys = unsaved_keys_;
  lock.unlock();

  // The copy has all that the log has so far, and perhaps URLs that are in no batch yet.
  seen_.filter().save(filter_file(store_, before.file + 1));
  store_.keep_file(filter_file(store_, before.file + 1));
  seen_.wait_for_admissions();

  locked([&] {
    manifest_.filter = {options_.filter, before.file + 1, before.log_end, manifest_.filter.log_end};
    for (auto position = before.log_start; position < before.log_end; ++position) {
      buffer_.erase(Table::accepted_log, {position, 0});
    }
    unsaved_keys_ -= keys;
    manifest_changed_ = true;
  });
  commit();
  remove_other_filter_files(store_, before.file + 1);
}

void Partition::stop() {
  locked([&] {
    scheduler_.recall(clock_.now());
    manifest_.stopped_cleanly = true;
    manifest_changed_ = true;
  });
}

void Partition::close() {
  stop();
  commit();

  // A stop has to be quick, and a short log is replayed faster than a large filter is written.
  constexpr std::uint64_t quickly_saved = 256 << 20;
  std::unique_lock lock(mutex_);
  const bool worth_saving = unsaved_keys_ > 0 && manifest_.stats.filter.bytes <= quickly_saved;
  lock.unlock();
  try {
    if (worth_saving) save_filter();
  } catch (const std::runtime_error& error) {
    options_.notify(std::string(error.what()) +
                    ". Nothing is lost: the next run takes the filter from the store.");
  }
}

}  // namespace seine

// The Partition and its store: opening, committing, saving the filter, closing.
#include "frontier/partition.hpp"
#include "storage/random.hpp"

namespace seine {
namespace {

// About what a changed host adds to a batch.
constexpr std::size_t bytes_per_host = 128;

Summary opening_summary(const Store& store, const FrontierOptions& options, Time now) {
  if (auto summary = read_summary(store)) {
    if (options.rules.scope == ScopeKind::prefix && summary->has_seeds_without_prefix) {
      throw std::invalid_argument(
          "--scope cannot change to prefix: this crawl began with another scope, so the prefixes of its "
          "seeds were not kept. Use --include, or a new --dir");
    }
    // The last owner in a cluster may have been at a host just now, whatever its own clock recorded.
    if (!std::exchange(summary->stopped_cleanly, false) || options.seat) summary->last_recovery = now;
    summary->version = crawl_format_version;  // each version so far only adds fields to the one before
    return std::move(*summary);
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
      summary_(opening_summary(store, options_, clock.now())),
      ledger_(store),
      hosts_(ledger_, summary_, options_),
      queues_(ledger_),
      bookkeeper_(ledger_, summary_, hosts_, queues_),
      dispatcher_(
          options_, summary_, ledger_, hosts_, queues_, bookkeeper_,
          [this](UrlView url) { return rules_.judge_lists(url) != Verdict::accepted; }, clock.now()),
      outbox_(options_.seat, Fingerprinter(summary_.seed)),
      fingerprint_(summary_.seed),
      own_rules_(options_.seat ? nullptr
                               : std::make_unique<Rules>(options_.rules, fingerprint_,
                                                         options_.skip_log != SkipLog::none)),
      rules_(options_.seat ? *options_.seat->rules : *own_rules_),
      checks_{[this](UrlView url) { return locked([&] { return hosts_.is_one_too_many(url); }); },
              [this](Key fingerprint) { return seen_.has(fingerprint); },
              [this](Key fingerprint) {
                return locked([&] { return bookkeeper_.set_aside_link(fingerprint).has_value(); });
              }},
      seen_(open_filter(start), store, options_.audit_share, [this] {
        options_.notify(
            "The filter has reached its memory limit. From now on the store checks every \"seen\" answer: "
            "the crawl gets slower, and loses no more pages.");
        commit();
      }) {
  store.scan(Table::scope, [&](Key, std::string_view additions) { rules_.restore_scope(additions); });
  for (Host* host : hosts_.restore_active(store)) dispatcher_.reconsider(*host);
  if (journal_ != nullptr) journal_->open(summary_.journal_mark);
  remove_other_filter_files(store, summary_.filter.file);

  if (filter_rebuilt_) save_filter();
  adopt_rules();

  // The store has to say that a run is under way before that run contacts any host.
  commit_mark();
  if (summary_.budgets != options_.budgets.sites) reopen_shelved_hosts();
}

ScalableBloom Partition::open_filter(Start start) {
  RestoredFilter restored = restore_filter(store_, summary_, options_, start == Start::rebuilding_the_filter);
  filter_rebuilt_ = restored.rebuilt;
  summary_.filter_was_rebuilt |= restored.rebuilt;
  unsaved_keys_ = restored.replayed;
  return std::move(restored.filter);
}

void Partition::reopen_shelved_hosts() {
  store_.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    if (decode<HostRecord>(bytes).standing != Standing::shelved) return;
    dispatcher_.reconsider(*hosts_.find(key));
    commit_if_backlogged();
  });
  summary_.budgets = options_.budgets.sites;
  summary_changed_ = true;
}

Backlog Partition::backlog() const {
  const std::scoped_lock lock(mutex_);
  return backlog_locked();
}

Backlog Partition::backlog_locked() const {
  const FrontierLimits& limits = options_.limits;
  const std::size_t bytes = ledger_.open_bytes() + outbox_.bytes() + hosts_.changed() * bytes_per_host +
                            bookkeeper_.pending().skip_bytes;
  const std::size_t pages = bookkeeper_.pending().settled;
  if (pages >= limits.batch_pages || bytes >= limits.batch_bytes) return Backlog::full;
  if (2 * pages >= limits.batch_pages || 2 * bytes >= limits.batch_bytes) return Backlog::enough;
  return bytes > 0 || summary_changed_ ? Backlog::some : Backlog::none;
}

void Partition::commit_if_backlogged() {
  if (backlog() == Backlog::full) commit();
}

void Partition::commit_mark() {
  locked([&] { summary_changed_ = true; });
  commit();
}

void Partition::commit() {
  const std::unique_ptr<Commit> commit = begin_commit();
  if (!commit) return;
  or_fail([&] {
    if (journal_ != nullptr) commit->summary.journal_mark = journal_->sync(commit->pending);
    store_.commit(*commit->batch, encode(commit->summary));
    commit->finish();
  });
}

std::unique_ptr<Partition::Commit> Partition::begin_commit() {
  std::unique_lock one_at_a_time(committing_);
  std::unique_ptr<Commit> commit =
      locked([&] { return backlog_locked() == Backlog::none ? nullptr : seal(); });
  if (commit) {
    commit->partition_ = this;
    commit->one_at_a_time_ = std::move(one_at_a_time);
  }
  return commit;
}

std::unique_ptr<Partition::Commit> Partition::seal() {
  auto commit = std::make_unique<Commit>();
  hosts_.flush();
  commit->pending = bookkeeper_.take_pending();
  if (const std::vector<Key>& accepted = commit->pending.accepted; !accepted.empty()) {
    ledger_.put(Table::accepted_log, {summary_.filter.log_end++, 0}, log_entry(accepted));
    unsaved_keys_ += accepted.size();
  }
  commit->mail_ = outbox_.seal(summary_.next_batch);
  if (const auto& mail = commit->mail_) ledger_.write(Table::outbox, {mail->number, 0}, *mail);
  summary_.books.filter = filter_books();
  summary_changed_ = false;
  commit->summary = summary_;
  // That list is in memory only, so the next run would have to scan all pages.
  if (!bookkeeper_.shallower_pages().empty())
    commit->summary.rescan = std::max(summary_.rescan, Rescan::archived);
  if (options_.seat) {
    commit->summary.layers.clear();
    for (const LayerStats& layer : seen_.filter().layer_stats())
      commit->summary.layers.push_back({layer.keys, layer.capacity, layer.bytes, layer.fill});
  }
  commit->batch = &ledger_.seal();
  return commit;
}

void Partition::Commit::finish() {
  Partition& partition = *std::exchange(partition_, nullptr);
  partition.seen_.stored(pending.accepted);
  if (const auto& seat = partition.options_.seat; seat && mail_) seat->post(std::move(*mail_));
  std::unique_lock lock(partition.mutex_);
  partition.summary_.journal_mark = std::move(summary.journal_mark);
  const Batch committed = partition.ledger_.release();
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
  return summary_.filter.log_end - summary_.filter.log_start >= most_log_entries ||
         unsaved_keys_ >= std::max(options_.limits.keys_between_filter_saves,
                                   summary_.books.links.verdicts[Verdict::accepted] / 4);
}

void Partition::save_filter() {
  const std::scoped_lock one_at_a_time(saving_);
  std::unique_lock lock(mutex_);
  const FilterCheckpoint before = summary_.filter;
  const std::uint64_t keys = unsaved_keys_;
  lock.unlock();

  // The copy has all that the log has so far, and perhaps URLs that are in no batch yet.
  seen_.filter().save(filter_file(store_, before.file + 1));
  store_.keep_file(filter_file(store_, before.file + 1));
  seen_.wait_for_admissions();

  locked([&] {
    summary_.filter = {options_.filter, before.file + 1, before.log_end, summary_.filter.log_end};
    for (auto position = before.log_start; position < before.log_end; ++position) {
      ledger_.erase(Table::accepted_log, {position, 0});
    }
    unsaved_keys_ -= keys;
    summary_changed_ = true;
  });
  commit();
  remove_other_filter_files(store_, before.file + 1);
}

void Partition::stop() {
  locked([&] {
    dispatcher_.recall(clock_.now());
    summary_.stopped_cleanly = true;
    summary_changed_ = true;
  });
}

void Partition::close() {
  stop();
  commit();

  // A stop has to be quick, and a short log is replayed faster than a large filter is written.
  constexpr std::uint64_t quickly_saved = 256 << 20;
  std::unique_lock lock(mutex_);
  const bool worth_saving = unsaved_keys_ > 0 && summary_.books.filter.bytes <= quickly_saved;
  lock.unlock();
  try {
    if (worth_saving) save_filter();
  } catch (const std::runtime_error& error) {
    options_.notify(std::string(error.what()) +
                    ". Nothing is lost: the next run takes the filter from the store.");
  }
}

}  // namespace seine

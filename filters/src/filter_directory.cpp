// A ScalableBloom with a directory: a FreezingFilter, its files, and the thread that does its work.
#include <unistd.h>

#include <seine/scalable_bloom.hpp>
#include <system_error>
#include <thread>

#include "format.hpp"
#include "freezing_filter.hpp"

namespace seine {
namespace detail {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<OsFile> lock_directory(const fs::path& directory) {
  if (directory.empty()) throw std::invalid_argument("the directory's name is empty");
  if (fs::create_directories(directory)) sync_directory_of(fs::canonical(directory));
  if (!fs::exists(directory / "filter.lock") && !fs::exists(directory / "fingerprints") &&
      !fs::is_empty(directory))
    throw std::invalid_argument(directory.string() +
                                " has other files in it. A filter needs a directory of its own");
  auto lock = std::make_unique<OsFile>(directory / "filter.lock", OsFile::Writable());
  if (lock->try_lock()) return lock;
  throw std::system_error(EBUSY, std::generic_category(), "another filter is using " + directory.string());
}

FingerprintFile open_fingerprints(const fs::path& path, const FilterOptions& options, unsigned shards) {
  FingerprintFile file(path, {shards, static_cast<std::uint32_t>(options.key_form), options.seed});
  const std::string holds = path.parent_path().string() + " holds keys with ";
  if (file.label().seed != options.seed)
    throw std::invalid_argument(holds + "another seed than " + std::to_string(options.seed));
  if (const auto form = static_cast<KeyForm>(file.label().key_form); form != options.key_form) {
    throw std::invalid_argument(holds + "the form " + std::string(name_of(form)) + ", not " +
                                std::string(name_of(options.key_form)));
  }
  return file;
}

class DirectoryCore final : public Core {
 public:
  DirectoryCore(const FilterOptions& with_options, const fs::path& directory)
      : Core(FilterKind::scalable_bloom, with_options),
        lock_(lock_directory(directory)),
        directory_(fs::absolute(directory)),
        journal_(open_fingerprints(directory_ / "journal", options, 1)),
        filter_(open_filter()) {
    saved_keys_ = filter_->keys();
    filter_->freeze_all({}, [&](const KeySink& take) { journal_.read(journal_.runs(), 0, take); });
    filter_->sync(journal_);
    worker_ = std::thread([this] { work_until_stopped(); });
  }

  ~DirectoryCore() override {
    // A child of `fork` has no thread, and the files are its parent's.
    if (getpid() != process_) {
      worker_.detach();
      return;
    }
    stopping_ = true;
    request_work();
    worker_.join();
    try {
      filter_->sync(journal_);
      if (filter_->keys() != saved_keys_) save_frozen();
      filter_->sync(journal_);
    } catch (const std::exception&) {
      // `sync` is how a caller learns of this.
    }
    lock_->unlock();  // a child of `fork` may still have the file open
  }

  bool insert(Hash128 key) override {
    bool result = false;
    insert_many({&key, 1}, &result);
    return result;
  }
  bool contains(Hash128 key) const override {
    bool result = false;
    filter_->contains({&key, 1}, &result);
    return result;
  }
  void insert_many(std::span<const Hash128> keys, bool* results) override {
    constexpr std::size_t keys_between_checks = 1024;
    for (std::size_t at = 0; at < keys.size(); at += keys_between_checks) {
      if (has_failed_) rethrow_failure();
      if (filter_->is_over_memory_limit()) {
        require_own_process();
        filter_->freeze_all({});
      }
      filter_->insert(keys.subspan(at, std::min(keys_between_checks, keys.size() - at)), results + at);
      if (!requested_ && filter_->has_work()) request_work();
    }
  }
  void contains_many(std::span<const Hash128> keys, bool* results) const override {
    filter_->contains(keys, results);
  }

  std::vector<LayerStats> layer_stats() const override { return filter_->layer_stats(); }
  double error_rate() const override { return filter_->error_rate(); }
  std::uint64_t room() const override { return options.memory_limit == 0 ? UINT64_MAX : filter_->room(); }

  void save(const fs::path& path) const override {
    require_own_process();
    filter_->save(path, {});
  }
  void sync() override {
    require_own_process();
    filter_->do_work({});
    filter_->sync(journal_);
    has_failed_ = false;
  }

 private:
  fs::path frozen_file() const { return directory_ / "frozen.filter"; }

  std::unique_ptr<FreezingFilter> open_filter() const {
    FingerprintFile file =
        open_fingerprints(directory_ / "fingerprints", options, FreezePlan::shards_for(options, max_shards));
    std::optional<std::uint64_t> mark;
    std::optional<FreezingFilter::Saved> saved;
    try {
      if (fs::exists(frozen_file())) mark = read_layout(OsFile(frozen_file())).records.front().mark;
      if (mark) saved = FreezingFilter::Saved::load(frozen_file(), options);
    } catch (const BadFilterFile&) {
      // The fingerprints give it back, at the rate that is asked for now.
    }
    if (mark && !file.runs_at(*mark)) {
      throw BadFilterFile((directory_ / "fingerprints").string() + " is missing, or older than " +
                          frozen_file().string());
    }
    if (saved && saved->shards.size() != file.label().shards) saved.reset();
    return std::make_unique<FreezingFilter>(options, std::move(file), std::move(saved));
  }

  void save_frozen() {
    const std::uint64_t keys = filter_->keys();
    filter_->save(frozen_file(), {});
    saved_keys_ = keys;
  }

  void request_work() {
    if (!requested_.exchange(true)) requested_.notify_one();
  }

  void work_until_stopped() {
    // The saves bound what has to be frozen again after a crash.
    constexpr std::uint64_t least_unsaved = 2'000'000;
    for (;;) {
      requested_.wait(false);
      requested_ = false;
      if (stopping_) return;
      try {
        filter_->do_work({});
        if (filter_->keys() - saved_keys_ >= std::max(least_unsaved, saved_keys_ / 4)) save_frozen();
      } catch (const std::exception&) {
        const std::scoped_lock lock(failure_mutex_);
        if (!has_failed_) failure_ = std::current_exception();
        has_failed_ = true;
      }
    }
  }

  [[noreturn]] void rethrow_failure() {
    const std::scoped_lock lock(failure_mutex_);
    std::rethrow_exception(failure_);
  }

  void require_own_process() const {
    if (getpid() == process_) return;
    throw std::system_error(EBUSY, std::generic_category(),
                            "the parent process is using " + directory_.string());
  }

  const pid_t process_ = getpid();
  const std::unique_ptr<OsFile> lock_;
  const fs::path directory_;
  FingerprintFile journal_;
  const std::unique_ptr<FreezingFilter> filter_;
  std::uint64_t saved_keys_ = 0;  // the worker's, while it runs

  std::atomic<bool> requested_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> has_failed_ = false;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::thread worker_;
};

std::unique_ptr<Core> open_directory(const FilterOptions& options, const fs::path& directory) {
  const FreezePlan checked(options, 1);  // before anything is written
  return std::make_unique<DirectoryCore>(options, directory);
}

}  // namespace
}  // namespace detail

ScalableBloom::ScalableBloom(const FilterOptions& options, const std::filesystem::path& directory)
    : Filter(detail::open_directory(options, directory)) {}

}  // namespace seine

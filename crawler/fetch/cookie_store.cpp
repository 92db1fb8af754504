#include "crawler/fetch/cookie_store.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "base/random.hpp"
#include "crawler/fetch/cookie_jar.hpp"
#include "frontier/model/fingerprint.hpp"
#include "storage/codec.hpp"
#include "storage/commit_counter.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

constexpr std::uint32_t format_version = 1;
constexpr std::size_t most_pending_bytes = 8 << 20;

struct CookieManifest {
  std::uint32_t version = 0;
  std::uint64_t seed = 0;

  void fields(auto& io) { io(version, seed); }
};

// A copy of a crawl may have lost the mode.
void make_private(const std::filesystem::path& folder) {
  if ((::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || ::chmod(folder.c_str(), S_IRWXU) != 0) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), "cannot keep cookies in " + folder.string());
  }
}

}  // namespace

CookieStore::CookieStore(std::filesystem::path folder)
    : folder_(std::move(folder)), exists_(has_rocks_store(folder_)) {}

CookieStore::~CookieStore() = default;

JarRecord CookieStore::get(std::string_view site) {
  JarRecord none{.site = std::string(site)};
  std::unique_lock lock(mutex_);
  for (const Changes* changes : {&pending_, &committing_}) {
    if (const auto found = changes->find(none.site); found != changes->end())
      return found->second.empty() ? none : decode<JarRecord>(found->second);
  }
  lock.unlock();
  if (!exists_) return none;
  const Store& store = open();
  const Key key = Fingerprinter(seed_)(site);
  const std::optional<std::string> stored = store.get(Table::domains, key);
  return stored ? decode<JarRecord>(*stored) : none;
}

void CookieStore::put(const JarRecord& jar) {
  std::string bytes = jar.cookies.empty() ? std::string() : encode(jar);
  const std::scoped_lock lock(mutex_);
  const auto [change, is_new] = pending_.try_emplace(jar.site);
  pending_bytes_ += bytes.size() + (is_new ? sizeof *change + jar.site.size() : 0);
  pending_bytes_ -= change->second.size();
  change->second = std::move(bytes);
}

void CookieStore::sync_if_full() {
  if (pending_bytes_ > most_pending_bytes) sync();
}

void CookieStore::sync() {
  const std::scoped_lock one_at_a_time(sync_mutex_);
  failure_.rethrow();
  failure_.guard([&] {
    std::unique_lock lock(mutex_);
    if (pending_.empty()) return;
    committing_.swap(pending_);
    pending_bytes_ = 0;
    lock.unlock();

    Store& store = open();
    const CookieManifest manifest{format_version, seed_};
    Batch batch;
    for (const auto& [site, bytes] : committing_) {
      batch[Table::domains][Fingerprinter(manifest.seed)(site)] =
          bytes.empty() ? std::nullopt : std::optional(bytes);
    }
    store.commit(batch, encode(manifest));
    lock.lock();
    committing_.clear();
  });
}

Store& CookieStore::open() {
  const std::scoped_lock lock(opening_);
  if (store_) return *store_;
  if (!std::filesystem::exists(folder_)) CommitCounter::remove(folder_);  // the user has deleted the cookies
  make_private(folder_);
  std::unique_ptr<Store> store = open_rocks_store(folder_, nullptr, most_pending_bytes);
  const std::optional<std::string> stored = store->manifest();
  const auto manifest =
      stored ? decode<CookieManifest>(*stored) : CookieManifest{format_version, random_word()};
  if (manifest.version > format_version)
    throw std::runtime_error("the cookies in " + folder_.string() + " are from a later release of seine");
  seed_ = manifest.seed;
  store_ = std::move(store);
  exists_ = true;
  return *store_;
}

}  // namespace seine

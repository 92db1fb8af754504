#include <seine/frontier.hpp>
#include <set>

#include "frontier/admission/patterns.hpp"
#include "frontier/service/lease_service.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(std::string("seine::Frontier: ") + what);
}

FrontierOptions checked(const Frontier::Options& given) {
  require(static_cast<std::size_t>(given.scope) < scope_names.size(), "scope is not a valid Scope");
  require(given.max_pages != 0U, "max_pages must be 1 or more");
  require(given.delay >= 0s && given.delay <= 24h, "delay must be from 0 to a day");
  require(given.per_host >= 1 && given.per_host <= 1000, "per_host must be from 1 to 1,000");
  require(given.per_ip != 0U, "per_ip must be 1 or more");
  require(given.retries <= 100, "retries must be from 0 to 100");
  require(given.retry_wait >= 0s && given.retry_wait <= 1h, "retry_wait must be from 0 to an hour");
  require(given.capacity >= 1, "capacity must be 1 or more");
  require(given.error_rate > 0 && given.error_rate < 1, "error_rate must be between 0 and 1");
  require(given.audit >= 0 && given.audit <= 1, "audit must be from 0 to 1");
  // Here, so that a bad pattern leaves no directory behind.
  for (const auto* patterns : {&given.include, &given.exclude}) const Patterns compiled(*patterns);

  FrontierOptions options;
  options.rules.scope = static_cast<ScopeKind>(given.scope);
  options.rules.include = given.include;
  options.rules.exclude = given.exclude;
  options.rules.strip_parameters = given.strip_param;
  options.rules.keep_session_ids = given.keep_session_ids;
  options.rules.traps.fruitless = given.max_fruitless;
  options.rules.max_depth = given.max_depth;
  options.budgets.pages = given.max_pages.value_or(0);
  PolitenessOptions& politeness = options.politeness;
  politeness.delay = given.delay;
  politeness.per_host = given.per_host;
  politeness.per_address = given.per_ip.value_or(std::max(politeness.per_address, given.per_host));
  politeness.retries = given.retries;
  politeness.retry_wait = given.retry_wait;
  options.filter.capacity = given.capacity;
  options.filter.error_rate = given.error_rate;
  options.audit_share = given.audit;
  set_for_outside_clients(options);
  return options;
}

// The store's lock keeps other processes out. It belongs to the whole process, which a second opening here
// would get too, and give up for both when it fails.
class FolderClaim {
 public:
  explicit FolderClaim(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    path_ = std::filesystem::canonical(folder);
    const std::scoped_lock lock(claims_->mutex);
    if (!claims_->folders.insert(path_).second)
      throw std::runtime_error(folder.string() + " is in use by another seine::Frontier of this process");
  }
  FolderClaim(const FolderClaim&) = delete;
  ~FolderClaim() {
    const std::scoped_lock lock(claims_->mutex);
    claims_->folders.erase(path_);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Claims {
    std::mutex mutex;
    std::set<std::filesystem::path> folders;
  };
  // Shared, since a Frontier may outlive any static object.
  static std::shared_ptr<Claims> of_this_process() {
    static const auto claims = std::make_shared<Claims>();
    return claims;
  }

  std::shared_ptr<Claims> claims_ = of_this_process();
  std::filesystem::path path_;
};

Frontier::Verdict verdict_on_seed(Verdict verdict) {
  if (verdict == Verdict::accepted) return Frontier::Verdict::accepted;
  if (verdict == Verdict::seen) return Frontier::Verdict::seen;
  return verdict == Verdict::excluded ? Frontier::Verdict::excluded : Frontier::Verdict::invalid;
}

}  // namespace

class Frontier::Impl {
 public:
  Impl(const std::filesystem::path& folder, FrontierOptions options)
      : claim(folder),
        store(open_rocks_store(claim.path() / "state")),
        runtime(*store, clock, std::move(options), nullptr),
        dispatcher(runtime),
        service(dispatcher) {}
  Impl(const Impl&) = delete;
  ~Impl() {
    try {
      runtime.close();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // All that was acknowledged is on disk. The next opening only takes this for a crash.
    }
  }

  FolderClaim claim;
  SystemClock clock;
  std::unique_ptr<Store> store;
  Runtime runtime;
  Dispatcher dispatcher;
  LeaseService service;
};

Frontier::Frontier(const std::filesystem::path& folder) : Frontier(folder, Options()) {}

Frontier::Frontier(const std::filesystem::path& folder, const Options& options)
    : impl_(std::make_unique<Impl>(folder, checked(options))) {}

Frontier::Frontier(Frontier&& other) noexcept = default;
Frontier& Frontier::operator=(Frontier&& other) noexcept = default;
Frontier::~Frontier() = default;

std::vector<Frontier::Verdict> Frontier::offer(const std::vector<Url>& urls) {
  constexpr std::size_t urls_per_batch = 10'000;
  std::vector<Verdict> verdicts;
  for (std::size_t first = 0; first < urls.size(); first += urls_per_batch) {
    for (const seine::Verdict verdict :
         impl_->service.offer({&urls[first], std::min(urls_per_batch, urls.size() - first)}))
      verdicts.push_back(verdict_on_seed(verdict));
  }
  return verdicts;
}

Frontier::Leases Frontier::lease(std::size_t most, Duration lifetime) {
  require(lifetime > 0s && lifetime <= LeaseService::longest_lease, "a lifetime must be from 1 ms to a day");
  return impl_->service.lease(most, lifetime);
}

std::vector<Frontier::Receipt> Frontier::complete(const std::vector<Result>& results) {
  return impl_->service.complete(results);
}

std::vector<bool> Frontier::extend(const std::vector<std::string>& tokens, Duration lifetime) {
  require(lifetime > 0s && lifetime <= LeaseService::longest_lease, "a lifetime must be from 1 ms to a day");
  return impl_->service.extend(tokens, lifetime);
}

Frontier::Stats Frontier::stats() const {
  const seine::Stats stats = impl_->runtime.reader().progress().stats;
  const std::uint64_t accepted = stats.links.verdicts[seine::Verdict::accepted];
  return {.offered = stats.links.verdicts.total(),
          .accepted = accepted,
          .skipped = stats.links.verdicts.total() - accepted,
          .queued = stats.urls.queued,
          .in_flight = stats.urls.in_flight,
          .fetched = stats.urls.fetched,
          .failed = stats.urls.failed,
          .dropped = stats.urls.dropped()};
}

}  // namespace seine

// A crawl frontier for a crawler of your own: it says which URL to fetch next, and when.
//
//   seine::Frontier frontier("crawl");
//   frontier.offer({"https://example.org/"});
//   for (auto next = frontier.lease(10); !next.finished; next = frontier.lease(10)) {
//     for (const auto& lease : next.leases) frontier.complete({fetch(lease)});
//     std::this_thread::sleep_for(next.wait);
//   }
//
// It brings URLs to one spelling, applies the rules, skips repeats and keeps each host's delay. It makes no
// request, so robots.txt is yours to obey, and so is refusing private addresses.
//
// Any thread may call any method. When `offer` or `complete` returns, its change is on disk: each costs a
// sync, which calls at the same time share, so pass many URLs in one. If a write fails, that call and every
// later one throws std::runtime_error, and opening the folder again resumes from what had been written.
//
// Later releases may add members at the end of each struct, and values at the end of each enum.
// CMake: seine::frontier. pkg-config: seine-frontier. Needs C++17.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace seine {

class Frontier {
 public:
  using Duration = std::chrono::milliseconds;

  // Where links may lead. Each offered URL widens it.
  enum class Scope {
    host,    // the offered URLs' hosts, with or without "www."
    domain,  // their registered domains
    prefix,  // their folders
    any,
  };

  // Each is the flag of `seine serve` with that name, and has its default and its range.
  struct Options {
    Scope scope = Scope::host;
    std::vector<std::string> include;  // RE2 patterns, searched for in the whole URL
    std::vector<std::string> exclude;
    std::vector<std::string> strip_param;
    std::optional<std::uint32_t> max_depth;
    std::optional<std::uint64_t> max_pages;
    Duration delay = std::chrono::seconds(1);       // from a completion to its host's next lease
    std::uint32_t per_host = 1;                     // leases at a time; one until the host has answered
    std::optional<std::uint32_t> per_ip;            // the same by Result::address; 4, or per_host if more
    std::uint32_t retries = 3;                      // after no answer, 408, 429 or a 5xx that may pass
    Duration retry_wait = std::chrono::seconds(5);  // the first back-off
    std::uint64_t capacity = 1'000'000;             // of the filter's first layer; it grows
    double error_rate = 1e-6;                       // most of the new URLs that may be taken for repeats
    double audit = 1.0 / 64;                        // share of repeats checked on disk; 1 loses no URL
    std::uint32_t max_fruitless = 100;              // where an endless site is cut off; 0 for nowhere
    bool keep_session_ids = false;
  };

  static constexpr int highest_priority = 100;  // and its negative is the lowest
  static constexpr std::size_t longest_metadata = 1024;

  // A URL keeps the priority and the metadata that it was first accepted with. One past a limit is invalid.
  struct Url {
    Url(std::string text, int with_priority = 0, std::string with_metadata = {})
        : url(std::move(text)), priority(with_priority), metadata(std::move(with_metadata)) {}
    Url(const char* text) : url(text) {}

    std::string url;
    int priority = 0;      // among its host's URLs the highest goes first, then the shallowest
    std::string metadata;  // any bytes
  };

  enum class Verdict { accepted, seen, excluded, invalid };

  // Permission to request one URL, now.
  struct Lease {
    std::string token;
    std::string url;          // in canonical form
    std::uint32_t depth = 0;  // links from an offered URL
    int priority = 0;
    std::string metadata;
  };

  struct Leases {
    std::vector<Lease> leases;
    Duration wait{};        // if there are none: when to ask again
    bool finished = false;  // no lease is out, and nothing is queued that max_pages allows
  };

  // Why there is no HTTP status.
  enum class Error {
    no_answer,        // for any reason but those below; the URL is tried again
    timeout,          // the same
    no_such_host,     // the host is tried once more
    connect,          // the whole host waits, and is tried again
    tls,              // the host is tried once more
    certificate,      // the host is given up
    private_address,  // you refuse the host, and its URLs are dropped
    robots,           // robots.txt forbids the URL, and it is dropped
    deferred,         // you made no request; the URL goes back at no cost
  };

  // What came of a lease. Only `token`, and `status` or `error`, are needed.
  struct Result {
    std::string token;
    int status = 0;                  // from 100 to 999, or 0 for none
    std::vector<Url> links;          // absolute, or relative to the lease's URL
    std::string location;            // a redirect's target; it gets the lease's depth, priority and metadata
    Error error = Error::no_answer;  // counts only without a status
    std::string detail;              // the error in words; cut at 200 bytes
    std::string address;             // the host's IP address
    std::optional<Duration> retry_after;  // holds the whole host, for up to an hour
    std::optional<Duration> crawl_delay;  // of robots.txt; counts up to a minute, until another is given
    Duration response_time{};             // a slow host is asked less often
    std::string type;                     // the media type and the body's size, for the statistics
    std::uint64_t bytes = 0;
  };

  enum class Receipt {
    completed,
    stale,    // it has expired, was completed before, or is from an earlier opening; nothing happened
    invalid,  // the status is out of range or the address is none; the lease is still out
  };

  // offered = accepted + skipped, and accepted = queued + in_flight + fetched + failed + dropped.
  // `seine stats FOLDER` has all statistics, also while this is open.
  struct Stats {
    std::uint64_t offered = 0;
    std::uint64_t accepted = 0;
    std::uint64_t skipped = 0;
    std::uint64_t queued = 0;
    std::uint64_t in_flight = 0;
    std::uint64_t fetched = 0;
    std::uint64_t failed = 0;
    std::uint64_t dropped = 0;
  };

  // Makes the folder, or resumes in it; what was leased there is queued again. Throws
  // std::invalid_argument for a wrong option, and std::runtime_error if the folder is in use or unreadable.
  explicit Frontier(const std::filesystem::path& folder);
  Frontier(const std::filesystem::path& folder, const Options& options);
  // One that was moved from can only be assigned to or destroyed.
  Frontier(Frontier&& other) noexcept;
  Frontier& operator=(Frontier&& other) noexcept;
  ~Frontier();

  // Adds absolute http and https URLs at depth 0, and returns what became of each.
  std::vector<Verdict> offer(const std::vector<Url>& urls);
  // Returns at once, with up to `most` URLs whose hosts may be asked now. One that is not completed within
  // `lifetime` is handed out again. Throws std::invalid_argument unless that is from 1 ms to a day.
  Leases lease(std::size_t most, Duration lifetime = std::chrono::seconds(60));
  // Lets each lease run for `lifetime` from now, and says whether it was still out. Throws as `lease` does.
  std::vector<bool> extend(const std::vector<std::string>& tokens, Duration lifetime);

  // Settles each URL, or queues it for another try, in one write with its links.
  std::vector<Receipt> complete(const std::vector<Result>& results);

  Stats stats() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace seine

// How the frontier's costs change with its size. Run it at two sizes, and compare.
//
//   queue_bench URLS HOSTS FOLDER [LEASES]
//
// It fills the queues as a crawl does: each page gives 100 new links, one in ten of them to another host.
// Then it stops as in a crash, starts again, and takes LEASES URLs (1,000,000) in five equal stretches.
// The clock is the benchmark's own, so every host keeps its delay and nobody waits.
#include <sys/resource.h>

#include <atomic>
#include <cstdio>

#include "bench/frontier/workload.hpp"
#include "frontier/runtime/runtime.hpp"
#include "storage/rocks_store.hpp"

namespace {

using namespace seine;
using namespace seine::bench;

constexpr std::size_t links_per_page = 100;
constexpr int stretches = 5;

struct SteppedClock final : Clock {
  Time now() const override { return time; }
  std::atomic<Time> time = SystemClock().now();
};

FrontierOptions options() {
  FrontierOptions options;
  options.rules.scope = ScopeKind::any;
  options.politeness.robots = false;
  return options;
}

class Crawl {
 public:
  Crawl(const Scratch& scratch, SteppedClock& clock)
      : clock_(clock),
        store_(open_rocks_store(scratch.path / "state")),
        frontier_(*store_, clock, options(), nullptr) {}

  void seed(std::uint64_t hosts) {
    for (std::uint64_t host = 0; host < hosts; ++host) {
      const std::string url = make_url_(host, 0);
      frontier_.offer(std::array<std::string_view, 1>{url}, SeedSource::list);
    }
  }

  void fill(std::uint64_t urls, std::uint64_t hosts) {
    std::mt19937_64 random(1);
    std::uint64_t number = 0;
    LinkList links;
    while (queued() < urls) {
      for (const Lease& lease : next(100)) {
        const std::uint64_t own = host_of(lease);
        links.clear();
        for (std::size_t i = 0; i < links_per_page; ++i) {
          links.add(make_url_(i % 10 == 0 ? random() % hosts : own, ++number), LinkKind::page);
        }
        complete(lease, links);
      }
    }
    frontier_.sync();
  }

  void take(std::uint64_t count) {
    while (count > 0) {
      for (const Lease& lease : next(std::min<std::uint64_t>(count, 256))) {
        complete(lease, {});
        --count;
      }
    }
  }

  std::uint64_t queued() { return frontier_.reader().progress().stats.urls.queued; }

 private:
  static std::uint64_t host_of(const Lease& lease) {
    return std::stoull(lease.url.substr(lease.url.find_first_of("0123456789")));
  }

  std::vector<Lease> next(std::size_t most) {
    for (;;) {
      Leases taken = frontier_.lease(most);
      if (!taken.leases.empty()) return std::move(taken.leases);
      if (taken.finished) throw std::runtime_error("the queues have run empty");
      if (taken.ask_again == never) {
        frontier_.sync();
      } else {
        clock_.time = std::max(clock_.now(), taken.ask_again);
      }
    }
  }

  void complete(const Lease& lease, const LinkList& links) {
    frontier_.complete(lease, {.status = 200, .address = std::to_string(host_of(lease)), .type = "text/html"},
                       links);
  }

  const Urls make_url_;
  SteppedClock& clock_;
  std::unique_ptr<Store> store_;
  Runtime frontier_;
};

double bytes_in(const std::filesystem::path& folder) {
  double bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file()) bytes += static_cast<double>(file.file_size());
  }
  return bytes;
}

long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024 / 1'000'000;
}

void run(std::uint64_t urls, std::uint64_t hosts, const Scratch& scratch, std::uint64_t leases) {
  SteppedClock clock;
  std::optional<Crawl> crawl(std::in_place, scratch, clock);
  const double filling = seconds_for([&] {
    crawl->seed(hosts);
    crawl->fill(urls, hosts);
  });
  const auto queued = static_cast<double>(crawl->queued());
  crawl.reset();
  std::printf("filled    %.0f URLs on %lu hosts, %.0f a second; %.1f bytes a URL on disk; peak %ld MB\n",
              queued, hosts, queued / filling, bytes_in(scratch.path) / queued, peak_megabytes());
  std::printf("restart   %.2f s to the first lease\n",
              seconds_for([&] { crawl.emplace(scratch, clock).take(1); }));
  std::printf("leases   ");
  const std::uint64_t each = leases / stretches;
  for (int i = 0; i < stretches; ++i) {
    std::printf(" %.1f", seconds_for([&] { crawl->take(each); }) * 1e6 / static_cast<double>(each));
  }
  std::printf(" microseconds each, with completion and commit; peak %ld MB\n", peak_megabytes());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 5) throw std::runtime_error("usage: queue_bench URLS HOSTS FOLDER [LEASES]");
  run(std::stoull(argv[1]), std::stoull(argv[2]), Scratch(argv[3]),
      argc == 5 ? std::stoull(argv[4]) : 1'000'000);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

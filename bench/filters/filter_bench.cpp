// Offers URLs, each twice or ten times in random order, to seine's filters and to their peers.
//
//   filter_bench [DISTINCT_URLS [ROUNDS [ROWS [RACES]]]]     runs only what those two patterns match
#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <random>
#include <regex>
#include <seine/filter.hpp>

#include "bench/filters/workload.hpp"
#include "filters/src/vector_path.hpp"

namespace seine::bench {
namespace {

// The URLs lie in `text` in the order in which they are offered, as they do in a page or a file.
Workload make_workload(std::uint64_t distinct, unsigned times, std::string& text) {
  std::vector<std::uint32_t> order(times * distinct);
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = static_cast<std::uint32_t>(i / times);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(1));
  constexpr std::array sections{"/news/", "/products/category/", "/blog/2024/archive/", "/a/"};
  Workload work{distinct, {}};
  work.offers.reserve(order.size());
  text.clear();
  text.reserve(order.size() * 80);
  for (const std::uint32_t page : order) {
    const std::size_t start = text.size();
    text.append("https://www.site").append(std::to_string(page % 50'021)).append(".example");
    text.append(sections[page % sections.size()])
        .append("item-")
        .append(std::to_string(page))
        .append(".html");
    work.offers.push_back(std::string_view(text).substr(start));
  }
  return work;
}

enum class Calls { batches, single };

Contestant ours(FilterKind kind, std::uint64_t capacity, unsigned threads, Calls calls,
                bool single_writer = false) {
  const std::string name = "seine " + std::string(name_of(kind)) + ", " + std::to_string(threads) +
                           (threads == 1 ? " thread" : " threads") +
                           (single_writer ? ", single writer" : "") +
                           (calls == Calls::single ? ", single calls" : "");
  const auto run = [=](const Workload& work) {
    Filter filter(kind, {.capacity = capacity, .error_rate = error_rate});
    filter.set_single_writer(single_writer);
    const std::uint64_t told_new = offer_all(work, threads, [&](Batch batch) {
      std::array<bool, batch_size> results{};
      if (calls == Calls::batches) {
        filter.insert_many(batch, results);
      } else {
        for (std::size_t i = 0; i < batch.size(); ++i) results[i] = filter.insert(batch[i]);
      }
      return std::count(results.begin(), results.end(), true);
    });
    return Outcome{told_new, filter.stats().bytes};
  };
  return {name, run};
}

// What a processor without this one's best instructions would run.
Contestant ours_on(const detail::VectorPath& path, FilterKind kind, std::uint64_t capacity) {
  const auto run = [=](const Workload& work) {
    const FilterOptions options{.capacity = capacity, .error_rate = error_rate};
    const auto plan = kind == FilterKind::bloom
                          ? detail::spec_of(blocked_shape(capacity, error_rate), capacity, true)
                          : detail::plan_first_layer(options);
    detail::Tables first;
    first.push_back(std::make_unique<detail::Table>(kind, plan));
    first.back()->memory.populate();
    detail::Layers layers([&](auto before) { return detail::plan_layer(options, before); }, std::move(first));
    Outcome outcome;
    outcome.told_new = offer_all(work, 2, [&](Batch batch) {
      std::array<bool, batch_size> results{};
      path.insert_keys(layers, 0, options.seed, batch, results.data());
      return std::count(results.begin(), results.end(), true);
    });
    for (std::size_t i = 0; i < layers.count(); ++i) outcome.bytes += layers[i].spec.bytes;
    return outcome;
  };
  return {"seine " + std::string(name_of(kind)) + ", 2 threads, only " + std::string(path.name), run};
}

void add_ours(std::vector<Contestant>& field, FilterKind kind, std::uint64_t capacity) {
  for (const Calls calls : {Calls::batches, Calls::single}) {
    for (const unsigned threads : {2, 1}) field.push_back(ours(kind, capacity, threads, calls));
    field.push_back(ours(kind, capacity, 1, calls, true));
  }
  const auto& paths = detail::vector_paths();
  for (const auto& path : std::span(paths).first(paths.size() - 1))
    field.push_back(ours_on(path, kind, capacity));
}

struct Settings {
  int rounds;
  std::regex only;
  std::regex races;
};

// Contestants take turns within each round, so that a busy moment does not fall on one alone.
void race(const char* title, std::vector<Contestant> field, const Workload& work, const Settings& settings) {
  std::erase_if(field, [&](const Contestant& c) { return !std::regex_search(c.name, settings.only); });
  if (field.empty() || !std::regex_search(title, settings.races)) return;
  std::vector<std::vector<double>> seconds(field.size());
  std::vector<Outcome> outcomes(field.size());
  std::vector<double> cpu_seconds(field.size());
  for (int round = 0; round < settings.rounds; ++round) {
    for (std::size_t i = 0; i < field.size(); ++i) {
      const std::clock_t cpu_start = std::clock();
      const auto start = std::chrono::steady_clock::now();
      outcomes[i] = field[i].run(work);
      seconds[i].push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      cpu_seconds[i] += static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    }
  }
  // Fewer cores than a row has threads mean that the machine was busy with other work.
  std::printf("\n%-64s %10s %8s %6s %10s %10s\n", title, "M offers/s", "best", "cores", "bits a key",
              "told new");
  const double millions = static_cast<double>(work.offers.size()) / 1e6;
  for (std::size_t i = 0; i < field.size(); ++i) {
    std::sort(seconds[i].begin(), seconds[i].end());
    std::printf("%-64s %10.1f %8.1f %6.2f %10.1f %10s\n", field[i].name.c_str(),
                millions / seconds[i][seconds[i].size() / 2], millions / seconds[i].front(),
                cpu_seconds[i] / std::reduce(seconds[i].begin(), seconds[i].end()),
                8 * static_cast<double>(outcomes[i].bytes) / static_cast<double>(work.distinct),
                std::to_string(outcomes[i].told_new).c_str());
  }
}

void run(std::uint64_t distinct, const Settings& settings) {
  std::string text;
  Workload work = make_workload(distinct, 2, text);
  std::printf("%zu offers of URLs of %zu bytes on average; the median of %d rounds; seine uses %s\n",
              work.offers.size(), text.size() / work.offers.size(), settings.rounds,
              std::string(detail::vector_paths().back().name).c_str());

  std::vector<Contestant> sized = boost_bloom_peers();
  if (sized.empty()) std::puts("No peers: set SEINE_PEER_BOOST to the headers of Boost 1.90 or later.");
  add_ours(sized, FilterKind::bloom, distinct);
  const std::vector<Contestant> bloom_filters = sized;
  for (const auto kind : {FilterKind::scalable_bloom, FilterKind::counting_bloom}) {
    sized.push_back(ours(kind, distinct, 2, Calls::batches));
  }
  // A cuckoo filter stores the repeats too, and they pack less well than distinct keys.
  sized.push_back(ours(FilterKind::cuckoo, distinct * 5 / 2, 1, Calls::batches));
  race("Sized in advance", sized, work, settings);

  std::vector<Contestant> growing = hash_set_peers();
  add_ours(growing, FilterKind::scalable_bloom, distinct / 250);
  race("Grown 250-fold", growing, work, settings);

  // The same filters, so as many distinct URLs.
  const char* const mostly_repeats = "Nine repeats in ten";
  if (!std::regex_search(mostly_repeats, settings.races)) return;
  work = {};
  work = make_workload(distinct, 10, text);
  race(mostly_repeats, bloom_filters, work, settings);
}

}  // namespace
}  // namespace seine::bench

int main(int argc, char** argv) try {
  const std::uint64_t distinct = argc > 1 ? std::stoull(argv[1]) : 16'000'000;
  const int rounds = argc > 2 ? std::stoi(argv[2]) : 3;
  if (distinct < 250 || distinct > UINT32_MAX || rounds < 1) throw std::out_of_range("out of range");
  seine::bench::run(distinct,
                    {rounds, std::regex(argc > 3 ? argv[3] : ""), std::regex(argc > 4 ? argv[4] : "")});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\nusage: filter_bench [DISTINCT_URLS [ROUNDS [ROWS [RACES]]]]\n", error.what());
  return 1;
}

// The filter inside the frontier: its audit, its memory limit, and its files.
#include <random>

#include "frontier/stats/wrong_skips.hpp"
#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;
namespace fs = std::filesystem;

namespace {

// Returns the URLs that were not accepted.
Urls offer_in_pages(Rig& rig, const Urls& urls) {
  Urls skipped;
  for (auto start = urls.begin(); start != urls.end(); start += 100) {
    const std::vector<Verdict> verdicts = rig.seed({start, start + 100});
    for (int i = 0; i < 100; ++i) {
      if (verdicts[i] != Verdict::accepted) skipped.push_back(start[i]);
    }
    if ((start - urls.begin()) % 1000 == 0) commit(rig->state());
    freeze_filter(rig->state());
  }
  return skipped;
}

fs::path saved_filter(Rig& rig) { return filter_file(*rig.store, read_manifest(*rig.store)->filter.file); }

}  // namespace

TEST_CASE("model and audit each come within a quarter of a poor filter's true loss") {
  Rig rig;
  rig.options.filter = {1000, 0.05};
  rig.options.audit_share = 0.25;
  const Urls urls = numbered("http://a.test/", 50'000);
  const Urls lost = offer_in_pages(rig, urls);
  REQUIRE(lost.size() > 500);
  const AuditStats audit = rig.stats().links.audit;
  CHECK(audit.expected == Approx(lost.size()).epsilon(0.25));
  CHECK(estimate_wrong_skips(audit).estimate == Approx(lost.size()).epsilon(0.25));

  // A freeze has ended some of the mistakes, and accepted URLs stay seen.
  const Urls skipped_again = offer_in_pages(rig, urls);
  const std::uint64_t recovered = urls.size() - skipped_again.size();
  CHECK((recovered > lost.size() / 4 && recovered < lost.size()));
  CHECK(rig.count(Verdict::accepted) == urls.size() - lost.size() + recovered);
  std::uint64_t records = 0;
  rig.restart();
  rig.store->scan(Table::urls, [&](Key, std::string_view) { ++records; });
  CHECK(records == rig.count(Verdict::accepted));
}

TEST_CASE("a link that was wrongly skipped is explained as that, also after a freeze has ended the mistake") {
  Rig rig;
  rig.options.filter = {100, 0.05};
  rig.options.audit_share = 0;
  const Urls earlier = numbered("http://b.test/", 1000);
  rig.seed({"http://a.test/"});
  const Lease lease = rig.next().value();
  offer_in_pages(rig, earlier);
  const Urls links = numbered("http://a.test/", 500);
  rig.complete(lease, page(links));
  offer_in_pages(rig, numbered("http://c.test/", 20'000));
  rig.restart();

  const Manifest manifest = *read_manifest(*rig.store);
  std::size_t lost = 0;
  for (const std::string& url : links) {
    const Explanation found = explain(url, *rig.store, manifest);
    if (found.finding == Explanation::Finding::accepted) continue;
    ++lost;
    REQUIRE(found.finding == Explanation::Finding::false_positive);
    REQUIRE(found.path == Urls{"http://a.test/"});
    REQUIRE(rig->reader().explain(url).finding == Explanation::Finding::false_positive);
  }
  CHECK(lost > 5);
}

TEST_CASE("the audit's interval covers the true loss at least 95 times in 100") {
  const Urls urls = numbered("http://a.test/", 3000);
  int covered = 0;
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Rig rig(std::make_unique<MemoryStore>());
    rig.options.filter = {100, 0.1};
    rig.options.limits.filter_shards = 1;
    rig.options.audit_share = 0.25;
    rig.options.seed = random();
    const auto lost = static_cast<double>(offer_in_pages(rig, urls).size());
    // The loss cannot exceed the number of skips, so without repeats the interval could miss on one side
    // only.
    for (int repeat = 0; repeat < 20; ++repeat) rig.seed({urls.begin(), urls.begin() + 10});
    const WrongSkips wrong = estimate_wrong_skips(rig.stats().links.audit);
    covered += wrong.low <= lost && lost <= wrong.high ? 1 : 0;
  }
  // 285 is expected, with a standard deviation of 3.8.
  CHECK(covered >= 274);
  CHECK(covered <= 296);
}

TEST_CASE("a whole audit loses nothing and accepts nothing twice, whatever the filter") {
  Rig rig;
  rig.options.filter = {10, 0.9};
  rig.options.audit_share = 1;
  const Urls urls = numbered("http://a.test/", 5000);
  CHECK(offer_in_pages(rig, urls).empty());
  CHECK(offer_in_pages(rig, urls) == urls);
  CHECK(rig.stats().links.audit.caught > 500);
  CHECK(estimate_wrong_skips(rig.stats().links.audit).high == 0);
}

TEST_CASE("at its memory limit the filter says so, and loses no more") {
  Rig rig;
  rig.options.filter = {100, 1e-6, 4096};
  rig.options.audit_share = 0;
  const Urls urls = numbered("http://a.test/", 10'000);
  CHECK(offer_in_pages(rig, urls).empty());
  CHECK(rig.has_noticed(Notice::filter_at_memory_limit));
  CHECK(rig.stats().filter.bytes <= 4096);
  CHECK(rig.stats().filter.error_rate > 0.1);

  rig.commit_and_crash();
  CHECK(offer_in_pages(rig, urls) == urls);
  CHECK(offer_in_pages(rig, numbered("http://b.test/", 1000)).empty());
}

TEST_CASE("a saved filter never has a URL that a crash took from the queue") {
  Rig rig;
  rig.options.audit_share = 0;
  rig.seed({"http://a.test/before"});
  save_filter(rig->state());
  rig.seed({"http://a.test/logged"});
  commit(rig->state());
  rig.seed({"http://a.test/lost"});
  rig.partition.reset();
  CHECK(rig.seed({"http://a.test/before", "http://a.test/logged", "http://a.test/lost"}) ==
        std::vector{Verdict::seen, Verdict::seen, Verdict::accepted});
  CHECK(rig.notices.empty());
}

TEST_CASE("no URL is accepted twice or lost, across freezes, saves, crashes and lost fingerprints") {
  std::mt19937_64 random(GENERATE(range(0, 3)));
  Rig rig;
  rig.options.filter = {50, 0.2};
  rig.options.audit_share = 1;
  rig.options.limits.filter_shards = 4;
  std::set<std::string> committed;
  std::set<std::string> accepted;
  for (int round = 0; round < 150; ++round) {
    Urls urls;
    for (int i = 0; i < 60; ++i)
      urls.push_back("http://a.test/" + std::to_string(random() % (40 * round + 40)));
    const std::vector<Verdict> verdicts = rig.seed(urls);
    for (std::size_t i = 0; i < urls.size(); ++i)
      REQUIRE((verdicts[i] == Verdict::accepted) == accepted.insert(urls[i]).second);

    const auto roll = random() % 20;
    if (roll < 12) freeze_filter(rig->state());
    if (roll % 4 == 1) commit(rig->state());
    if (roll == 12) save_filter(rig->state());
    if (roll == 14) fs::remove(rig.store->cache_folder() / "fingerprints");
    if (read_manifest(*rig.store)->stats.links.verdicts[Verdict::accepted] == accepted.size())
      committed = accepted;
    if (roll >= 18) {
      rig.partition.reset();
      accepted = committed;
    }
  }
  CHECK(rig.stats().filter.frozen_keys > accepted.size() / 2);
  CHECK(rig.notices.empty());
}

TEST_CASE("a filter that cannot be used is rebuilt from the store") {
  Rig rig;
  rig.options.audit_share = 0;
  const Urls urls = numbered("http://a.test/", 4000);
  offer_in_pages(rig, urls);
  rig.restart();
  rig.store->fetch_file(saved_filter(rig));
  std::string bytes = read_file(saved_filter(rig));
  const auto replace_with = [&](std::string_view other) {
    write_file(saved_filter(rig), std::string(other));
    rig.store->keep_file(saved_filter(rig));
  };
  SECTION("missing") {
    fs::remove(saved_filter(rig));
    rig.store->drop_files_but("none");
  }
  SECTION("cut") { replace_with(bytes.substr(0, bytes.size() / 2)); }
  SECTION("damaged") {
    bytes[bytes.size() / 2] ^= 1;
    replace_with(bytes);
  }
  SECTION("for another rate") { rig.options.filter.error_rate = 1e-8; }

  CHECK(offer_in_pages(rig, urls) == urls);
  CHECK(rig.stats().filter.layers == 1);
  CHECK(rig.has_noticed(Notice::saved_filter_unusable) != rig.has_noticed(Notice::filter_settings_changed));
}

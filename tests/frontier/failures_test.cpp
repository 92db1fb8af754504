// A change that fails half way is never committed.
#include <cstdlib>
#include <new>

#include "tests/frontier/rig.hpp"

using namespace seine;
using namespace seine::test;

namespace {

thread_local int allocations_until_failure = -1;

// Completes a page with links to new hosts and a known one, after `arm`. Returns whether that failed.
bool page_fails(const std::function<void(MemoryStore&)>& arm) {
  auto owned = std::make_unique<MemoryStore>();
  MemoryStore& store = *owned;
  Rig rig(std::move(owned));
  rig.options.rules.scope = ScopeKind::any;
  rig.options.audit_share = 1;
  rig.seed({"http://a.test/"});
  rig.restart();
  const Lease lease = *rig.next();
  const Answer answer = page({"/1", "http://b.test/", "/", "http://c.test/", "mailto:x", "/2"});

  bool failed = false;
  arm(store);
  try {
    rig.complete(lease, answer);
  } catch (const std::exception&) {
    failed = true;
  }
  allocations_until_failure = store.reads_until_failure = -1;
  if (failed) {
    REQUIRE_THROWS(commit(rig->state()));
    REQUIRE_THROWS(save_filter(rig->state()));
    REQUIRE_THROWS(rig->lease(1));
    REQUIRE_THROWS(rig.seed({"http://d.test/"}));
    REQUIRE_THROWS(rig->close());
    rig.partition.reset();
  } else {
    rig.commit_and_crash();
  }

  REQUIRE(rig.count(Verdict::accepted) == (failed ? 1 : 5));
  REQUIRE(rig.crawl(web_of({{"http://a.test/", answer}})).urls.size() == (failed ? 5 : 4));
  REQUIRE(rig.stats().links.verdicts.total() == 7);
  return failed;
}

}  // namespace

// The sanitizers bring allocators of their own.
#ifndef SEINE_SANITIZED
void* operator new(std::size_t size) {
  const bool fails = allocations_until_failure >= 0 && allocations_until_failure-- == 0;
  if (void* memory = fails ? nullptr : std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

TEST_CASE("whichever allocation fails among a page's links, none of the page is committed") {
  int allocation = 0;
  while (page_fails([&](MemoryStore&) { allocations_until_failure = allocation; })) ++allocation;
  CHECK(allocation > 20);
}
#endif

TEST_CASE("whichever read fails among a page's links, none of the page is committed") {
  int read = 0;
  while (page_fails([&](MemoryStore& store) { store.reads_until_failure = read; })) ++read;
  CHECK(read > 3);
}

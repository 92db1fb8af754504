#include "storage/write_buffer.hpp"

#include "storage/rocks_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {

TEST_CASE("what is cached or read ahead is never older than the last commit") {
  const Table table = GENERATE(Table::queues, Table::hosts);
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  WriteBuffer buffer(*store, GENERATE(as<std::size_t>(), 1, 1 << 20));
  const auto commit_value = [&](const std::string& value) {
    buffer.put(table, {}, value);
    store->commit(buffer.seal(), "manifest");
    buffer.release();
  };

  WriteBuffer::ReadAhead ahead;
  REQUIRE_FALSE(buffer.expect(table, {}, ahead));
  ahead.fetch(*store);
  commit_value("first");
  WriteBuffer::ReadAhead later;
  buffer.expect(table, {}, later);
  buffer.keep(std::move(ahead));
  CHECK(buffer.get_cached(table, {}) == "first");
  commit_value("second");
  CHECK(buffer.get(table, {}) == "second");
}

TEST_CASE("a new URL's record can be read at once, and a later change replaces it") {
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  WriteBuffer buffer(*store, 1 << 20);
  buffer.put_new_url({1, 0}, "first");
  CHECK(buffer.get(Table::urls, {1, 0}) == "first");
  buffer.put_new_url({2, 0}, "second");
  buffer.put_new_url({3, 0}, "third");
  buffer.put(Table::urls, {3, 0}, "changed");
  const Batch& sealed = buffer.seal();
  buffer.put_new_url({4, 0}, "fourth");

  const auto read_all = [&] {
    std::string all;
    for (std::uint64_t i = 1; i <= 5; ++i) all += buffer.get(Table::urls, {i, 0}).value_or("none") + ' ';
    return all;
  };
  CHECK(read_all() == "first second changed fourth none ");
  store->commit(sealed, "manifest");
  buffer.release();
  CHECK(read_all() == "first second changed fourth none ");
}

}  // namespace seine::test

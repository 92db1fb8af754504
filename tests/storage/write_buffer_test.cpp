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

}  // namespace seine::test

#include "storage/numbered_files.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {
namespace {

TEST_CASE("numbered files are listed by their numbers") {
  const TempFolder folder;
  for (const char* name :
       {"a-10.log", "a-9.log", "a-007.log", "a-.log", "b-1.log", "a-99999999999999999999.log"})
    write_file(folder / name, "");
  CHECK(NumberedFiles{folder.path(), "a-0.log"}.list() == std::vector<std::uint64_t>{9, 10});
}

TEST_CASE("stale and half-written snapshots are removed, and no other file") {
  const TempFolder folder;
  const NumberedFiles snapshots{folder.path(), "0-0.filter"};
  const std::array kept{"10-0.filter", "1.filter", "1-2-3.filter", "mine.filter", "mine.saving"};
  const std::array stale{"9-0.filter", "10-0.filter.saving"};
  for (const char* name : kept) write_file(folder / name, "");
  for (const char* name : stale) write_file(folder / name, "");
  snapshots.remove_all_but({snapshots.path({10, 0})});
  for (const char* name : kept) CHECK(exists(folder / name));
  for (const char* name : stale) CHECK_FALSE(exists(folder / name));
}

}  // namespace
}  // namespace seine::test

#include "base/append_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {
namespace {

TEST_CASE("a file is read and written at any place, and its mapping outlives it") {
  const TempFolder folder;
  File file(folder / "a", O_RDWR | O_CREAT);
  CHECK(file.map().bytes.empty());
  file.write(0, "abcdef");
  file.write(2, "XY");
  std::string part(3, ' ');
  file.read(1, part.data(), part.size());
  CHECK(part == "bXY");
  CHECK_THROWS_WITH(file.read(4, part.data(), part.size()),
                    ContainsSubstring("cannot read " + (folder / "a").string()));

  const int descriptor = file.descriptor();
  const File::Mapping mapping = std::exchange(file, {}).map();
  CHECK(fcntl(descriptor, F_GETFD) == -1);
  CHECK(mapping.bytes == "abXYef");
  CHECK_THROWS_WITH(File(folder / "b"), ContainsSubstring("b: No such file"));
}

TEST_CASE("a temporary file replaces its target whole, or leaves no trace") {
  const TempFolder folder;
  const auto target = create_folders(folder / "x/y") / "a";
  write_file(target.string() + ".new", "what a crash left");
  replace_file(target, "old");
  TemporaryFile(folder / "dropped").append("new");
  CHECK_FALSE(exists(folder / "dropped"));
  CHECK(read_file(target) == "old");

  TemporaryFile kept(folder / "kept");
  kept.append("n");
  kept.append("ew");
  kept.rename_to(target);
  CHECK(read_file(target) == "new");
}

}  // namespace
}  // namespace seine::test

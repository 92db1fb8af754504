#pragma once

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace seine {

// A new directory that only its owner can read, named `prefix` and a few random letters.
inline std::string new_temporary_folder(const std::filesystem::path& parent, const std::string& prefix) {
  std::string name = parent / (prefix + "-XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  return name;
}

// One that is removed again, with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder(const std::filesystem::path& parent, const std::string& prefix)
      : path_(new_temporary_folder(parent, prefix)) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace seine

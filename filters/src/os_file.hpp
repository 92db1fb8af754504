// Files, as the operating system gives them. Every failure is a std::system_error that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>

#include "memory.hpp"

namespace seine::detail {

class OsFile {
 public:
  // Opens a regular file for reading.
  explicit OsFile(const std::filesystem::path& path);
  OsFile(const OsFile&) = delete;
  OsFile& operator=(const OsFile&) = delete;
  ~OsFile();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const;
  void read(std::uint64_t offset, void* data, std::uint64_t bytes) const;
  Memory map() const;
  void expect_random_reads() const;

  // Opens a regular file for reading and writing, and makes it if there is none.
  struct Writable {};
  OsFile(const std::filesystem::path& path, Writable);
  void write(std::uint64_t offset, const void* data, std::uint64_t bytes);
  // Has the disk begin on what was written, so that a later `sync` is short.
  void start_writeback();
  void resize(std::uint64_t bytes);
  void sync();
  // For as long as the file is open. False if another has the lock.
  bool try_lock();
  void unlock();

 private:
  friend class Replacement;
  friend void sync_directory_of(const std::filesystem::path&);
  OsFile(std::filesystem::path path, const char* action) : path_(std::move(path)), action_(action) {}
  void open(const std::filesystem::path& name, int flags);
  void check(bool succeeded) const;
  void require_regular(unsigned mode) const;

  std::filesystem::path path_;
  const char* action_;
  int descriptor_ = -1;
};

// Makes the name of a file last.
void sync_directory_of(const std::filesystem::path& file);

// A new file that takes the place of `path` in one step, or leaves no trace.
//
// It is written as PATH.saving, under a lock. So saves to one path take turns, across processes too, and
// what a killed process leaves behind is reused by the next save.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void write(std::uint64_t offset, const void* data, std::uint64_t bytes) {
    file_.write(offset, data, bytes);
  }
  void start_writeback() { file_.start_writeback(); }
  void commit();

 private:
  bool lock_temporary();

  OsFile file_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool renamed_ = false;
};

}  // namespace seine::detail

#pragma once

#include <seine/filter.hpp>
#include <string>

#include "base/file.hpp"
#include "base/file_stamp.hpp"

namespace seine {

// Keeps a filter's file to one run at a time, from before it is looked at until it has been replaced. Of two
// runs at once, the later to save would drop what the other remembered.
class FileClaim {
 public:
  // An absent file is made, empty, and is removed again unless it gets replaced. Throws if another run has
  // the file, if it is no regular file, or if its folder cannot be written.
  explicit FileClaim(std::string path);
  FileClaim(const FileClaim&) = delete;
  FileClaim& operator=(const FileClaim&) = delete;
  ~FileClaim() { release(); }

  bool is_empty() const { return claimed_.size == 0; }

  // Replaces the file in one step, once. Other programs know of no claim: if one has written or replaced
  // the file meanwhile, this throws and leaves it.
  void save(const ReadOnlyFilter&) const;

 private:
  void lock();
  void release();
  bool still_named() const;
  void put_in_place(const std::filesystem::path& draft) const;
  void check(bool succeeded) const;

  const std::string path_;
  std::filesystem::path target_;  // behind any symbolic link
  FileStamp claimed_;
  File file_;
  bool made_ = false;
};

}  // namespace seine

#pragma once

#include <string>

namespace seine {

// Keeps a file to one run at a time, from before it is read until it has been replaced. Of two runs at once,
// the later to save would drop what the other remembered.
class FileClaim {
 public:
  // An absent file is made, empty, and is removed again unless it gets replaced. Throws if another run has
  // the file, or if its folder cannot be written.
  explicit FileClaim(std::string path);
  FileClaim(const FileClaim&) = delete;
  FileClaim& operator=(const FileClaim&) = delete;
  ~FileClaim() { release(); }

 private:
  void lock();
  void release();
  bool still_named() const;
  void check(bool succeeded) const;

  const std::string path_;
  int descriptor_ = -1;
  bool made_ = false;
};

}  // namespace seine

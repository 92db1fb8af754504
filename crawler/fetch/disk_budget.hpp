#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>

namespace seine {

// Shares the free space above the reserve among the bodies under way, so that all of them together cannot
// overrun it. Safe from any thread. Throws if the disk cannot be asked.
class DiskBudget {
  struct Release {
    std::uint64_t bytes;
    void operator()(DiskBudget* budget) const { budget->release(bytes); }
  };

 public:
  // Room for one body, until it is destroyed.
  class Claim {
   public:
    std::uint64_t bytes() const { return held_ ? held_.get_deleter().bytes : 0; }

   private:
    friend DiskBudget;
    std::unique_ptr<DiskBudget, Release> held_{nullptr, Release{0}};
  };

  DiskBudget(std::filesystem::path folder, std::uint64_t reserve)
      : folder_(std::move(folder)), reserve_(reserve) {}

  // Raises the claim to `bytes`, if there is room.
  bool raise(Claim&, std::uint64_t bytes);
  // For a body that was refused, and takes from `least` to `most` bytes. It gets `most`, or all that there is
  // once no other body is under way.
  bool readmit(Claim&, std::uint64_t least, std::uint64_t most);
  // What a refused body needs above the reserve, if the disk lacks that with no other under way. Otherwise 0.
  std::uint64_t awaited() const { return awaited_; }

 private:
  std::uint64_t unclaimed(std::uint64_t wanted);
  void grant(Claim&, std::uint64_t bytes);
  void release(std::uint64_t bytes);

  const std::filesystem::path folder_;
  const std::uint64_t reserve_;
  std::atomic<std::uint64_t> awaited_ = 0;

  std::mutex mutex_;
  std::uint64_t claimed_ = 0;
  std::uint64_t room_ = 0;  // as last measured, less all that may have been written since
  std::chrono::steady_clock::time_point measured_;
};

}  // namespace seine

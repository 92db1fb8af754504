#include "crawler/fetch/disk_budget.hpp"

#include <algorithm>

namespace seine {
namespace {

constexpr std::chrono::milliseconds between_measurements(100);

std::uint64_t less(std::uint64_t bytes, std::uint64_t taken) { return bytes - std::min(bytes, taken); }

}  // namespace

bool DiskBudget::raise(Claim& claim, std::uint64_t bytes) {
  const std::uint64_t more = less(bytes, claim.bytes());
  if (more == 0) return true;
  const std::scoped_lock lock(mutex_);
  if (unclaimed(more) < more) return false;
  grant(claim, more);
  return true;
}

bool DiskBudget::readmit(Claim& claim, std::uint64_t least, std::uint64_t most) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t room = unclaimed(most);
  if (room < (claimed_ == 0 ? least : most)) {
    if (claimed_ == 0) awaited_ = least;
    return false;
  }
  awaited_ = 0;
  grant(claim, std::min(room, most));
  return true;
}

// What a body has written already counts twice, in its claim and in the measurement. That errs on the safe
// side.
std::uint64_t DiskBudget::unclaimed(std::uint64_t wanted) {
  const auto now = std::chrono::steady_clock::now();
  if (less(room_, claimed_) < wanted || now - measured_ > between_measurements) {
    room_ = less(std::filesystem::space(folder_).available, reserve_);
    measured_ = now;
  }
  return less(room_, claimed_);
}

void DiskBudget::grant(Claim& claim, std::uint64_t bytes) {
  claimed_ += bytes;
  claim.held_.get_deleter().bytes = claim.bytes() + bytes;
  if (!claim.held_) claim.held_.reset(this);
}

void DiskBudget::release(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  claimed_ -= bytes;
  room_ = less(room_, bytes);
}

}  // namespace seine

#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace seine::detail {

// Pages mapped from the operating system, or for a small table, cache lines from the heap.
class Memory {
 public:
  Memory() = default;
  // Zeros, in huge pages where the system has them. Throws OutOfMemory, which names `capacity`.
  static Memory zeroed(std::uint64_t bytes, std::uint64_t capacity);
  // A whole file, read-only. Empty, with errno set, on failure.
  static Memory of_file(int descriptor, std::uint64_t bytes);

  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Memory();

  std::byte* data() const { return data_; }
  // In whole pages, or 0 on the heap.
  std::size_t mapped_bytes() const { return size_; }

  // Asks for all the pages now. A page that is read before it is written costs two faults, and before
  // Linux 6.13 the second one splits a huge page.
  void populate() const;

 private:
  Memory(std::byte* data, std::size_t size) : data_(data), size_(size) {}

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace seine::detail

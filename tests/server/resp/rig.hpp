#pragma once

#include "server/resp/client_buffers.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::resp {

// A store, and what a server would keep beside it.
struct Rig {
  explicit Rig(const std::filesystem::path& in, StoreLimits store_limits = {}, ServerLimits limits = {})
      : folder(in),
        store(
            in, store_limits, [] {}, [](const std::string&) {}),
        service{store, "", limits} {}

  // As a kill would leave it now.
  void copy_to(const std::filesystem::path& copy) const {
    std::filesystem::remove_all(copy);
    std::filesystem::copy(folder, copy);
  }

  const std::filesystem::path folder;
  FilterStore store;
  Service service;
};

class Client {
 public:
  explicit Client(Rig& rig) : buffers(rig.service, "test"), store_(rig.store) {}

  // Requests are lines. Returns how many bytes were not wanted.
  std::size_t send(std::string_view bytes) {
    while (!bytes.empty() && buffers.wants_input()) {
      const std::span<char> space = buffers.input_space();
      const std::size_t taken = bytes.copy(space.data(), space.size());
      bytes.remove_prefix(taken);
      buffers.received(taken);
      resume();
    }
    return bytes.size();
  }

  void resume() {
    do buffers.run_requests();
    while (buffers.awaits_turn());
  }

  // The replies that may leave now, with a space for each line end.
  std::string take() {
    buffers.release(store_.durable());
    std::string replies(buffers.output());
    buffers.sent(replies.size());
    std::erase(replies, '\r');
    std::ranges::replace(replies, '\n', ' ');
    return replies.substr(0, replies.size() - 1);
  }

  std::string ask(const std::string& requests) {
    send(requests + '\n');
    auto lock = store_.lock();
    const Batch last = store_.seal();
    lock.unlock();
    store_.wait_for(last);
    return take();
  }

  ClientBuffers buffers;

 private:
  FilterStore& store_;
};

// " 7 8 9" for (7, 10).
inline std::string items(int from, int to) {
  std::string words;
  for (int i = from; i < to; ++i) words += ' ' + std::to_string(i);
  return words;
}

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace seine::resp

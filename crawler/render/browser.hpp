// One run of Chromium, and the DevTools protocol over its pipe. A thread of its own starts the process, hands
// each message to the inbox that waits for it, and keeps the memory limit. Safe from any thread.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <thread>

#include "crawler/render/browser_process.hpp"
#include "crawler/render/inbox.hpp"
#include "crawler/render/render_options.hpp"

namespace seine::render {

class Browser {
 public:
  // A browser that takes longer over a command of its own is taken to hang.
  static constexpr std::chrono::seconds patience{20};

  // Throws BrowserUnavailable.
  Browser(const std::string& program, const RenderOptions&);
  ~Browser();

  // `parameters` is a JSON object, and `session` is empty for the browser itself. The reply goes to `inbox`,
  // which may be null. Returns the id that the reply has.
  std::int64_t send(std::string_view method, std::string_view parameters, std::string_view session,
                    const std::shared_ptr<Inbox>& inbox);
  // The session's events go to the inbox, until `forget`.
  void route(const std::string& session, std::shared_ptr<Inbox>);
  void forget(const std::shared_ptr<Inbox>&);

  bool is_alive() const { return is_alive_; }
  // Closes every inbox, as the browser's death does.
  void kill();
  // The end of what it has written to its standard error.
  std::string last_errors() const;

 private:
  void read_until_end(std::uint64_t memory_limit);
  void read_errors();
  void deliver(std::string_view message);

  std::optional<BrowserProcess> process_;
  std::atomic<bool> is_alive_ = true;
  std::mutex sending_;

  mutable std::mutex mutex_;  // guards this block
  std::int32_t last_id_ = 0;
  std::map<std::int64_t, std::shared_ptr<Inbox>> by_id_;
  std::map<std::string, std::shared_ptr<Inbox>, std::less<>> by_session_;
  std::string errors_;

  std::thread reader_;
};

}  // namespace seine::render

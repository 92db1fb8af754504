// A tab in a browser context of its own, so that it shares no process and no storage with another. One thread
// at a time uses it, and that thread handles the tab's events whenever it waits.
#pragma once

#include "crawler/render/browser.hpp"
#include "crawler/render/protocol.hpp"

namespace seine::render {

// The tab is of no further use.
struct TabLost : std::exception {
  enum class Cause : std::uint8_t { out_of_time, crashed, browser_gone };

  explicit TabLost(Cause its_cause) : cause(its_cause) {}
  Cause cause;
};

class Tab {
 public:
  static constexpr int width = 1280;
  static constexpr int height = 1000;

  // The page that is in the tab.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_event(std::string_view method, const json::object& parameters) = 0;
    // Any wait that reaches it throws TabLost.
    virtual SteadyClock::time_point deadline() const = 0;
  };

  // Throws TabLost, as does every method that waits.
  explicit Tab(std::shared_ptr<Browser>);
  Tab(const Tab&) = delete;
  ~Tab();

  // Null for none. A wait then has the browser's patience.
  void set_listener(Listener* listener) { listener_ = listener; }
  const std::string& main_frame() const { return target_; }
  const std::shared_ptr<Inbox>& inbox() const { return inbox_; }

  // These two wait for no reply.
  void send(std::string_view method, const json::object& parameters = {});
  void send_serialized(std::string_view method, std::string_view parameters);
  // The result, which is empty after an error, or if it has not come by then.
  json::object call(std::string_view method, const json::object& parameters = {},
                    SteadyClock::time_point until = SteadyClock::time_point::max());
  // False if it has not come true by then.
  bool wait(const std::function<bool()>& condition,
            SteadyClock::time_point until = SteadyClock::time_point::max());

  // Leaves the page, and clears what its origin has stored.
  void reset(std::string_view origin);

 private:
  void open();
  void close();
  json::object call_in(std::string_view session, std::string_view method, const json::object& parameters,
                       SteadyClock::time_point until);
  json::object call_browser(std::string_view method, const json::object& parameters);
  void handle(json::object message);

  const std::shared_ptr<Browser> browser_;
  const std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  std::string context_;
  std::string target_;
  std::string session_;
  Listener* listener_ = nullptr;
  std::int64_t awaited_id_ = 0;
  std::optional<json::object> result_;  // of that command
  bool is_closing_ = false;             // the events that are left mean nothing
};

}  // namespace seine::render

#include "crawler/render/tab.hpp"

#include <boost/json/serialize.hpp>

namespace seine::render {
namespace {

using Cause = TabLost::Cause;

constexpr std::string_view prepare_script =
#include "render_prepare.inc"
    ;

}  // namespace

Tab::Tab(std::shared_ptr<Browser> browser) : browser_(std::move(browser)) {
  try {
    open();
  } catch (...) {
    close();
    throw;
  }
}

Tab::~Tab() { close(); }

void Tab::open() {
  context_ = text_at(call_browser("Target.createBrowserContext", {}), "browserContextId");
  const json::object target{
      {"url", "about:blank"}, {"browserContextId", context_}, {"width", width}, {"height", height}};
  target_ = text_at(call_browser("Target.createTarget", target), "targetId");
  session_ =
      text_at(call_browser("Target.attachToTarget", {{"targetId", target_}, {"flatten", true}}), "sessionId");
  if (session_.empty()) throw TabLost(Cause::crashed);
  browser_->route(session_, inbox_);
  send("Inspector.enable");
  send("Page.enable");
  send("Fetch.enable");
  // Only to hear that a page has workers.
  send("Target.setAutoAttach", {{"autoAttach", true},
                                {"waitForDebuggerOnStart", false},
                                {"flatten", true},
                                {"filter", json::array({json::object{{"type", "worker"}}})}});
  call("Page.addScriptToEvaluateOnNewDocument", {{"source", prepare_script}});
}

// That ends the tab's process, whatever it is doing.
void Tab::close() {
  listener_ = nullptr;
  is_closing_ = true;
  browser_->forget(inbox_);
  try {
    if (!context_.empty()) call_browser("Target.disposeBrowserContext", {{"browserContextId", context_}});
  } catch (const std::exception&) {
    browser_->kill();
  }
}

void Tab::send(std::string_view method, const json::object& parameters) {
  send_serialized(method, json::serialize(parameters));
}

void Tab::send_serialized(std::string_view method, std::string_view parameters) {
  browser_->send(method, parameters, session_, nullptr);
}

json::object Tab::call(std::string_view method, const json::object& parameters,
                       SteadyClock::time_point until) {
  return call_in(session_, method, parameters, until);
}

json::object Tab::call_in(std::string_view session, std::string_view method, const json::object& parameters,
                          SteadyClock::time_point until) {
  result_.reset();
  awaited_id_ = browser_->send(method, json::serialize(parameters), session, inbox_);
  wait([&] { return result_.has_value(); }, until);
  return std::exchange(result_, {}).value_or(json::object());
}

// No page can hold up such a command, so a browser that does not answer it hangs.
json::object Tab::call_browser(std::string_view method, const json::object& parameters) try {
  return call_in({}, method, parameters, SteadyClock::time_point::max());
} catch (const TabLost&) {
  browser_->kill();
  throw TabLost(Cause::browser_gone);
}

bool Tab::wait(const std::function<bool()>& condition, SteadyClock::time_point until) {
  const SteadyClock::time_point start = SteadyClock::now();
  while (!condition()) {
    const auto deadline = listener_ != nullptr ? listener_->deadline() : start + Browser::patience;
    // Before the inbox, which a page can keep from ever being empty.
    if (SteadyClock::now() >= deadline) throw TabLost(Cause::out_of_time);
    if (SteadyClock::now() >= until) return false;
    std::optional<Inbox::Item> item = inbox_->pop(std::min(until, deadline));
    if (!item && inbox_->is_closed()) throw TabLost(Cause::browser_gone);
    if (!item) continue;
    if (auto* message = std::get_if<json::object>(&*item)) {
      handle(std::move(*message));
    } else {
      std::get<std::function<void()>> (*item)();
    }
  }
  return true;
}

void Tab::handle(json::object message) {
  const std::string_view method = text_at(message, "method");
  if (method.empty()) {
    if (number_at(message, "id") != awaited_id_) return;
    json::value& result = message["result"];
    result_ = result.is_object() ? std::move(result.get_object()) : json::object();
  } else if (is_closing_) {
    return;
  } else if (method == "Inspector.targetCrashed" || method == "Inspector.detached") {
    throw TabLost(Cause::crashed);
  } else if (method == "Page.javascriptDialogOpening") {
    send("Page.handleJavaScriptDialog", {{"accept", true}});
  } else if (listener_ != nullptr) {
    listener_->on_event(method, object_at(message, "params"));
  } else if (method == "Fetch.requestPaused") {
    const std::string_view request = text_at(object_at(message, "params"), "requestId");
    send("Fetch.failRequest", {{"requestId", request}, {"errorReason", "Aborted"}});
  }
}

void Tab::reset(std::string_view origin) {
  // A page may loop as it is left.
  constexpr std::chrono::seconds longest_farewell{3};
  const SteadyClock::time_point until = SteadyClock::now() + longest_farewell;
  call("Page.navigate", {{"url", "about:blank"}}, until);
  const json::object place = call("Runtime.evaluate", {{"expression", "location.href"}}, until);
  if (text_at(object_at(place, "result"), "value") != "about:blank") throw TabLost(Cause::out_of_time);
  call("Storage.clearDataForOrigin", {{"origin", origin}, {"storageTypes", "all"}});
}

}  // namespace seine::render

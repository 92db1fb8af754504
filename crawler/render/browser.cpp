#include "crawler/render/browser.hpp"

#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>

#include "crawler/render/protocol.hpp"

namespace seine::render {
namespace {

constexpr std::chrono::milliseconds between_memory_checks{200};
// A longer message is dropped, so that its tab runs out of time.
constexpr std::size_t longest_message = 256 << 20;

constexpr const char* disabled_features =
    "--disable-features=IsolateSandboxedIframes,BackForwardCache,ProactivelySwapBrowsingInstance,"
    "SpareRendererForSitePerProcess,PaintHolding,OriginKeyedProcessesByDefault,RenderDocument";

std::vector<std::string> browser_arguments(const RenderOptions& options) {
  std::vector<std::string> arguments = {
      "--headless", "--remote-debugging-pipe", "--user-data-dir=/run/profile", "--log-level=2",
      // It has no network. These keep it from trying, and from asking the system for a name.
      "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--disable-breakpad", "--disable-crash-reporter",
      // What a crawl has no use for.
      "--no-first-run", "--disable-extensions", "--disable-default-apps", "--password-store=basic",
      "--mute-audio", "--hide-scrollbars", "--disable-gpu", "--disable-software-rasterizer",
      "--disable-dev-shm-usage",
      // Every tab counts as being looked at.
      "--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
      "--disable-renderer-backgrounding",
      // A tab keeps one sandboxed process for all its pages and frames, so that they have one clock and share
      // compiled scripts. No two tabs share one.
      "--disable-site-isolation-trials", disabled_features};
  if (!options.screenshots && !options.assets) arguments.emplace_back("--blink-settings=imagesEnabled=false");
  return arguments;
}

}  // namespace

Browser::Browser(const std::string& program, const RenderOptions& options) {
  std::promise<void> starting;
  std::future<void> started = starting.get_future();
  reader_ = std::thread([&, starting = std::move(starting), memory = options.memory]() mutable {
    try {
      process_.emplace(program, browser_arguments(options));
    } catch (...) {
      return starting.set_exception(std::current_exception());
    }
    const timeval longest_send{patience.count(), 0};
    ::setsockopt(process_->channel(), SOL_SOCKET, SO_SNDTIMEO, &longest_send, sizeof longest_send);
    starting.set_value();
    read_until_end(memory);
    read_errors();
    kill();
  });
  try {
    started.get();
  } catch (...) {
    reader_.join();
    throw;
  }
}

Browser::~Browser() {
  kill();
  reader_.join();
}

void Browser::kill() {
  process_.value().kill();
  const std::scoped_lock lock(mutex_);
  is_alive_ = false;
  for (const auto& waiting : by_id_) waiting.second->close();
  for (const auto& waiting : by_session_) waiting.second->close();
}

std::int64_t Browser::send(std::string_view method, std::string_view parameters, std::string_view session,
                           const std::shared_ptr<Inbox>& inbox) {
  std::unique_lock lock(mutex_);
  const std::int32_t id = last_id_ = last_id_ % INT32_MAX + 1;
  if (inbox) by_id_[id] = inbox;
  if (inbox && !is_alive_) inbox->close();
  lock.unlock();

  const std::string message =
      fmt::format(R"({{"id":{},"method":"{}",{}"params":{}}}{})", id, method,
                  session.empty() ? "" : fmt::format(R"("sessionId":"{}",)", session), parameters, '\0');
  const std::scoped_lock one_at_a_time(sending_);
  for (std::string_view rest = message; !rest.empty() && is_alive_;) {
    const ssize_t sent = ::send(process_.value().channel(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) kill();
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return id;
}

void Browser::route(const std::string& session, std::shared_ptr<Inbox> inbox) {
  const std::scoped_lock lock(mutex_);
  by_session_[session] = std::move(inbox);
}

void Browser::forget(const std::shared_ptr<Inbox>& inbox) {
  const auto is_its = [&](const auto& entry) { return entry.second == inbox; };
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_id_, is_its);
  std::erase_if(by_session_, is_its);
}

std::string Browser::last_errors() const {
  const std::scoped_lock lock(mutex_);
  return errors_;
}

void Browser::read_until_end(std::uint64_t memory_limit) {
  const BrowserProcess& process = process_.value();
  std::array<pollfd, 2> sources = {{{process.channel(), POLLIN, 0}, {process.errors(), POLLIN, 0}}};
  std::string buffer(256 << 10, '\0');
  std::string message;
  for (SteadyClock::time_point next_check; is_alive_;) {
    if (SteadyClock::now() >= next_check) {
      process.enforce_memory_limit(memory_limit);
      next_check = SteadyClock::now() + between_memory_checks;
    }
    if (::poll(sources.data(), sources.size(), between_memory_checks.count()) <= 0) continue;
    if (sources[1].revents != 0) read_errors();
    if ((sources[1].revents & POLLHUP) != 0) sources[1].fd = -1;
    if (sources[0].revents == 0) continue;
    const ssize_t size = ::read(process.channel(), buffer.data(), buffer.size());
    if (size <= 0) return;
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const std::size_t end = rest.find('\0');
      if (message.size() < longest_message) message += rest.substr(0, end);
      if (end == std::string_view::npos) break;
      deliver(std::exchange(message, {}));
      rest.remove_prefix(end + 1);
    }
  }
}

void Browser::read_errors() {
  constexpr std::size_t most_kept = 1000;
  std::array<char, 16 << 10> text;
  const ssize_t size = ::recv(process_.value().errors(), text.data(), text.size(), MSG_DONTWAIT);
  const std::scoped_lock lock(mutex_);
  errors_.append(text.data(), std::max<ssize_t>(size, 0));
  errors_.erase(0, errors_.size() - std::min(errors_.size(), most_kept));
}

void Browser::deliver(std::string_view text) {
  json::object message = parse_message(text);
  const std::scoped_lock lock(mutex_);
  if (message.contains("id")) {
    if (const auto waiting = by_id_.extract(number_at(message, "id")))
      waiting.mapped()->push(std::move(message));
  } else if (const auto tab = by_session_.find(text_at(message, "sessionId")); tab != by_session_.end()) {
    tab->second->push(std::move(message));
  }
}

}  // namespace seine::render

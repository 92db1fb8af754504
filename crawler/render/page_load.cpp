#include "crawler/render/page_load.hpp"

#include <spdlog/fmt/fmt.h>

#include "base/quantities.hpp"
#include "crawler/parse/base64.hpp"
#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/html/page_traits.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/render/dom_links.hpp"
#include "frontier/url/canonical.hpp"

namespace seine::render {
namespace {

using namespace std::chrono_literals;

// On the page's clock.
constexpr std::chrono::milliseconds time_to_load = 5s;
constexpr std::chrono::milliseconds time_for_a_step = 1s;
// A page that keeps changing is given this many steps after it has stopped scrolling.
constexpr int most_steps_in_place = 5;
// On ours.
constexpr auto longest_standstill = 2s;
constexpr auto longest_wait_for_frames = 2s;
constexpr auto time_for_workers = 400ms;     // which do not run on the page's clock
constexpr auto time_for_other_threads = 3s;  // in all, while prepare.js knows of work there
constexpr auto time_for_last_snapshot = 3s;
constexpr int timeouts_in_line = 20;  // a page waits for its hosts at most so many times its own limit

constexpr std::size_t most_frames = 50;
constexpr int tallest_screenshot = 10'000;

constexpr std::string_view step_script =
#include "render_step.inc"
    ;
constexpr std::string_view styles_script =
#include "render_styles.inc"
    ;

class PageLoad final : Tab::Listener {
 public:
  PageLoad(Tab& tab, const PageJob& job, const RenderOptions& options)
      : tab_(tab), job_(job), options_(options), requests_(tab, job, options, page_.rendering, found_) {
    tab_.set_listener(this);
  }
  ~PageLoad() override { tab_.set_listener(nullptr); }

  LoadedPage run() && {
    try {
      navigate();
      settle();
      if (options_.screenshots) take_screenshot();
      evaluate(styles_script);
      read_dom();
      requests_.judge_failures(html::traits_of(page_.snapshot.dom).is_shell());
    } catch (const TabLost& lost) {
      page_.lost = lost.cause;
      if (lost.cause == TabLost::Cause::out_of_time) stop_and_read_dom();
    }
    return std::move(page_);
  }

 private:
  void on_event(std::string_view method, const json::object& event) override {
    if (method == "Fetch.requestPaused") {
      requests_.on_request(event);
    } else if (method == "Emulation.virtualTimeBudgetExpired") {
      is_running_ = false;
    } else if (method == "Page.navigatedWithinDocument" || method == "Page.windowOpen") {
      found_.add(text_at(event, "url"), LinkKind::page);
    } else if (method == "Page.frameAttached") {
      requests_.on_frame(text_at(event, "frameId"), text_at(event, "parentFrameId"));
      if (frames_.size() < most_frames) frames_.emplace_back(text_at(event, "frameId"));
    } else if (method == "Page.frameDetached") {
      std::erase(frames_, text_at(event, "frameId"));
    } else if (method == "Target.attachedToTarget") {
      has_workers_ = true;
    }
  }

  SteadyClock::time_point deadline() const override {
    if (last_deadline_) return *last_deadline_;
    return start_ + options_.timeout + std::min(requests_.time_in_line(), longest_in_line());
  }
  SteadyClock::duration longest_in_line() const { return timeouts_in_line * options_.timeout; }

  void note_problem(std::string words) { page_.rendering.problem = std::move(words); }

  void navigate() {
    tab_.send("Emulation.setVirtualTimePolicy", {{"policy", "pause"}});
    const json::object result = tab_.call("Page.navigate", {{"url", job_.lease.url}});
    if (const std::string_view error = text_at(result, "errorText"); !error.empty() || result.empty())
      note_problem("the browser could not open it (" + printable(error) + ')');
  }

  // Lets so much time pass on the page's clock, and every request end.
  void advance(std::chrono::milliseconds time) {
    constexpr int most_tasks_in_a_row = 1000;  // before a timer gets its turn
    const auto set_policy = [&](const char* policy, json::object parameters) {
      parameters["policy"] = policy;
      parameters["maxVirtualTimeTaskStarvationCount"] = most_tasks_in_a_row;
      tab_.send("Emulation.setVirtualTimePolicy", parameters);
    };
    is_running_ = true;
    set_policy("pauseIfNetworkFetchesPending", {{"budget", time.count()}});
    for (bool is_forced = false; is_running_;) {
      const std::size_t made = requests_.made();
      const bool was_waiting = requests_.any_under_way();
      if (tab_.wait([&] { return !is_running_; }, SteadyClock::now() + longest_standstill)) break;
      // The browser waits for something that is none of ours, such as a body that no script reads.
      if (!was_waiting && requests_.made() == made && !std::exchange(is_forced, true))
        set_policy("advance", {});
    }
    tab_.wait([&] { return !requests_.any_under_way(); });
  }

  void settle() {
    advance(time_to_load);
    world_ = number_at(tab_.call("Page.createIsolatedWorld", {{"frameId", tab_.main_frame()}}),
                       "executionContextId");
    std::size_t made = requests_.made();
    int steps_in_place = 0;
    int quiet_steps = 0;
    for (std::uint32_t scrolls = 0;;) {
      if (has_workers_) tab_.wait([] { return false; }, SteadyClock::now() + time_for_workers);
      const json::object step = take_step(scrolls < options_.max_scrolls);
      const bool has_asked = made != requests_.made();
      made = requests_.made();
      quiet_steps = has_asked || is_true_at(step, "changed") ? 0 : quiet_steps + 1;
      if (is_true_at(step, "moved")) {
        ++scrolls;
        steps_in_place = quiet_steps = 0;
      } else if (quiet_steps > (has_workers_ ? 1 : 0) || ++steps_in_place > most_steps_in_place) {
        page_.rendering.scroll_limit = scrolls == options_.max_scrolls && is_true_at(step, "more");
        return;
      }
      wait_for_frames();
      advance(time_for_a_step);
    }
  }

  json::object evaluate(std::string_view script,
                        SteadyClock::time_point until = SteadyClock::time_point::max()) {
    const json::object parameters{
        {"expression", script}, {"contextId", world_}, {"returnByValue", true}, {"awaitPromise", true}};
    return object_at(object_at(tab_.call("Runtime.evaluate", parameters, until), "result"), "value");
  }

  // Only a frame tells a page that it has scrolled, and what has come into view.
  void wait_for_frames() {
    evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
             SteadyClock::now() + longest_wait_for_frames);
  }

  json::object take_step(bool may_scroll) {
    const auto run_script = [&](bool is_drawn) {
      return evaluate(fmt::format("{}({{mayScroll: {}, mayWait: {}, isDrawn: {}}})",
                                  step_script.substr(0, step_script.rfind(';')), may_scroll,
                                  !is_drawn && busy_for_ < time_for_other_threads, is_drawn));
    };
    json::object step = run_script(false);
    for (; is_true_at(step, "busy"); step = run_script(false)) {
      const SteadyClock::time_point start = SteadyClock::now();
      wait_for_frames();
      busy_for_ += SteadyClock::now() - start;
      advance(10ms);
    }
    if (is_true_at(step, "undrawn")) {
      wait_for_frames();
      step = run_script(true);
    }
    if (const json::array* links = step["links"].if_array()) {
      for (const json::value& link : *links) {
        if (link.is_string()) found_.add(link.get_string(), LinkKind::page);
      }
    }
    height_ = number_at(step, "height");
    return step;
  }

  // With its shadow roots, closed ones too, as declarative templates.
  std::string markup_of(const json::object& document) {
    const json::object parameters{{"backendNodeId", number_at(document, "backendNodeId")},
                                  {"includeShadowDOM", true}};
    return std::string(text_at(tab_.call("DOM.getOuterHTML", parameters), "outerHTML"));
  }

  void read_dom() {
    const UrlView url(job_.lease.url);
    const json::object document = object_at(tab_.call("DOM.getDocument", {{"depth", 0}}), "root");
    const std::optional<std::string> address = canonical_url(text_at(document, "documentURL"));
    if (!address || UrlView(*address).origin() != url.origin()) {
      if (page_.rendering.problem.empty()) note_problem("it has left its own document");
      return;
    }
    Snapshot snapshot{markup_of(document)};
    if (snapshot.dom.size() > options_.max_dom) return note_problem("its DOM is larger than --max-body");
    const bool is_xml = html::is_xml(field_of(job_.response.head, "Content-Type"));
    snapshot.content_type = is_xml ? "application/xhtml+xml; charset=utf-8" : "text/html; charset=utf-8";
    const bool has_moved = *address != url.without_route();
    declare_encoding_and_base(has_moved ? canonical_url(text_at(document, "baseURL")).value_or("") : "",
                              snapshot);
    for (const std::string& frame : std::vector(frames_)) read_frame(frame);
    tab_.send("DOM.disable");
    append_hidden_links(found_, url, snapshot);
    snapshot.screenshot = std::move(page_.snapshot.screenshot);
    page_.snapshot = std::move(snapshot);
  }

  void read_frame(const std::string& frame) {
    const std::int64_t owner =
        number_at(tab_.call("DOM.getFrameOwner", {{"frameId", frame}}), "backendNodeId");
    const json::object element = object_at(tab_.call("DOM.describeNode", {{"backendNodeId", owner}}), "node");
    const json::object& document = object_at(element, "contentDocument");
    const std::optional<std::string> base = canonical_url(text_at(document, "baseURL"));
    if (!base) return;
    LinkList links;
    find_html_links(markup_of(document), {UrlView(*base), "text/html; charset=utf-8"}, links);
    if (links.nofollow) return;
    links.base.clear();  // the browser has applied it
    for (const auto& link : FoundLinks(links, UrlView(*base))) found_.add(link.url, LinkKind::page);
  }

  // What the page has made so far may have links too.
  void stop_and_read_dom() try {
    note_problem(requests_.any_under_way() ? "its requests took too long (--render-timeout)"
                                           : "it was still running after " + show_duration(options_.timeout) +
                                                 " (--render-timeout)");
    // What has come so far is kept for the next try, which then gets further.
    page_.rendering.may_pass = requests_.time_in_line() >= longest_in_line();
    last_deadline_ = SteadyClock::now() + time_for_last_snapshot;
    tab_.send("Emulation.setScriptExecutionDisabled", {{"value", true}});
    tab_.send("Runtime.terminateExecution");
    read_dom();
  } catch (const TabLost&) {  // NOLINT(bugprone-empty-catch): the response's own links remain
  }

  void take_screenshot() {
    evaluate("void scrollTo({top: 0, behavior: 'instant'})");
    const json::object clip{{"x", 0},
                            {"y", 0},
                            {"width", Tab::width},
                            {"height", std::clamp<std::int64_t>(height_, Tab::height, tallest_screenshot)},
                            {"scale", 1}};
    const json::object picture =
        tab_.call("Page.captureScreenshot", {{"clip", clip}, {"captureBeyondViewport", true}});
    page_.snapshot.screenshot = from_base64(text_at(picture, "data"));
  }

  Tab& tab_;
  const PageJob& job_;
  const RenderOptions& options_;
  const SteadyClock::time_point start_ = SteadyClock::now();
  std::optional<SteadyClock::time_point> last_deadline_;  // once it has run out of time
  LoadedPage page_;
  FoundLinks found_;  // beside those of the last DOM
  PageRequests requests_;
  std::vector<std::string> frames_;
  SteadyClock::duration busy_for_{};
  std::int64_t world_ = 0;
  std::int64_t height_ = 0;
  bool is_running_ = false;  // its clock
  bool has_workers_ = false;
};

}  // namespace

LoadedPage load_page(Tab& tab, const PageJob& job, const RenderOptions& options) {
  return PageLoad(tab, job, options).run();
}

}  // namespace seine::render

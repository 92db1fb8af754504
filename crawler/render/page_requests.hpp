// Answers every request that one page makes in its tab, from any of its frames and workers.
#pragma once

#include <set>

#include "crawler/render/found_links.hpp"
#include "crawler/render/resource_cache.hpp"
#include "crawler/render/tab.hpp"

namespace seine::render {

// A page to render, and where its requests go. It borrows all of them.
struct PageJob {
  const Lease& lease;
  const Resource& response;
  ResourceCache& cache;
  ResourceFetcher& fetcher;
};

class PageRequests {
 public:
  static constexpr std::size_t most_requests = 1000;
  static constexpr std::size_t most_bytes = 128 << 20;

  // It notes what is refused in `rendering`, and what the page wants to go to in `found`.
  PageRequests(Tab&, const PageJob&, const RenderOptions&, Rendering& rendering, FoundLinks& found);

  // The parameters of Fetch.requestPaused.
  void on_request(const json::object&);
  void on_frame(std::string_view frame, std::string_view parent);

  std::size_t made() const { return made_; }
  bool any_under_way() const { return under_way_ > 0; }
  // Notes a problem if a request has failed that the page is likely to have needed. That is any, if the page
  // has stayed empty.
  void judge_failures(bool is_empty);
  // How long the page has so far waited for its hosts' turns.
  SteadyClock::duration time_in_line() const;

 private:
  void on_navigation(const std::string& id, const json::object& request);
  void fetch(const std::string& id, std::string url, ResourceKind, std::string_view frame,
             const json::object& headers);
  void deliver(const std::string& id, const ResourceRequest&, const BrowserReply&, bool fresh);
  void allow_preflight(const std::string& id, const json::object& headers);
  void fail(const std::string& id, const char* reason = "BlockedByClient");
  void note_refusal(std::string_view url, std::string_view cause);
  void refuse(const std::string& id, std::string_view url, std::string_view cause);
  bool is_own_site(UrlView) const;

  Tab& tab_;
  const PageJob& job_;
  const RenderOptions& options_;
  Rendering& rendering_;
  FoundLinks& found_;

  const std::shared_ptr<bool> is_open_ = std::make_shared<bool>();  // expires with this
  bool has_document_ = false;
  std::string first_failure_;  // that may pass, in words
  std::string first_own_failure_;
  // The frames that have shown nothing of another site, and lie in no frame that has.
  std::set<std::string, std::less<>> own_frames_;
  std::size_t made_ = 0;
  std::size_t bytes_ = 0;
  std::size_t under_way_ = 0;
  SteadyClock::time_point waiting_since_;  // while any is under way
  SteadyClock::duration waited_{};
  SteadyClock::duration in_transfers_{};
};

}  // namespace seine::render

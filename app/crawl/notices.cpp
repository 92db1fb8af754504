#include "app/crawl/notices.hpp"

#include <spdlog/fmt/fmt.h>

#include <array>

#include "base/quantities.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

// In the order of Notice::Rule.
constexpr std::array rule_flags = {"--scope",       "--include",          "--exclude",  "--blocklist",
                                   "--strip-param", "--keep-session-ids", "--max-depth"};

std::string flags_of(const std::vector<Notice::Rule>& rules) {
  std::string flags;
  for (const Notice::Rule rule : rules)
    flags.append(flags.empty() ? "" : ", ") += rule_flags[static_cast<std::size_t>(rule)];
  return flags;
}

}  // namespace

std::string describe(const Notice& notice) {
  const std::string text = notice.text.substr(0, notice.text.find_last_not_of('.') + 1);
  switch (notice.kind) {
    case Notice::filter_at_memory_limit:
      return "The filter has reached its memory limit. From now on every duplicate is checked on disk, so "
             "the "
             "crawl is slower, and no more pages are skipped by mistake.";
    case Notice::filter_settings_changed:
      return "The filter's settings have changed. Rebuilding it from the stored URLs.";
    case Notice::saved_filter_unusable:
      return "The saved filter cannot be used: " + text + ". Rebuilding it from the stored URLs.";
    case Notice::filter_converted:
      return "Converting the filter of an earlier release to a smaller form. This happens once.";
    case Notice::filter_not_saved:
      return text + ". Nothing is lost: the next run restores the filter from the stored URLs.";
    case Notice::rules_widened:
      return "The rules differ from those of the last run in " + flags_of(notice.rules) +
             ". The change applies to links found from now on. To read a page's links again, use `seine "
             "forget`.";
    case Notice::refused_urls_requeued:
      return "Queued " + show_counted(notice.count, "URL") + " again that the last run's settings left out.";
    case Notice::unrendered_pages_requeued:
      return "Queued " + show_counted(notice.count, "page") + " again for the browser.";
    case Notice::cut_links_queued:
      return "The limits are wider than in the last run. Queued " + show_counted(notice.count, "URL") +
             " that the old limits cut off.";
    case Notice::host_failing:
    case Notice::host_given_up:
      return fmt::format(
          "{} keeps failing ({}). {}{}", text, words_for(notice.fault),
          notice.kind == Notice::host_given_up ? "Giving it up." : "Retrying at growing intervals.",
          notice.count == 0 ? " Further such hosts are not reported." : "");
    case Notice::network_down:
      return "No host answers: the network or DNS seems to be down. Pausing until it is back.";
    case Notice::network_back:
      return "The network is back. Resuming.";
    case Notice::proxy_down:
      return "The proxy seems to be down. Pausing until it is back.";
    case Notice::proxy_back:
      return "The proxy is back. Resuming.";
    case Notice::store_unavailable:
      return text + ". Pausing until it takes writes again.";
    case Notice::store_back:
      return "Redis is back. Resuming.";
    case Notice::partitions_deposed:
      return "This node has lost its lease on " + show_counted(notice.count, "partition") +
             ". The pages that were fetched last there will be fetched again.";
    case Notice::partitions_rolled_back:
      return "Redis has lost the last commits of " + show_counted(notice.count, "partition") +
             ". Reloading them. The pages of those commits will be fetched again.";
    case Notice::links_lost:
      return "Part of Redis has lost more than its last minute of writes. Links that were sent to it in that "
             "time are missing from the crawl and from its statistics.";
    case Notice::seeds_abandoned:
      return "A node has stopped in the middle of its seeds, so the crawl has not begun. Start that node "
             "again, or any node with a seed.";
    case Notice::seeds_undelivered:
      return "Some of this node's seeds have not reached Redis. Run the same command again to add them.";
    case Notice::address_limit_shared:
      return "An address that many sites share may get " + show_counted(notice.count, "request") +
             " at a time from each node, which is more in total than --per-ip.";
    case Notice::left_without_a_commit:
      return text + ". This node leaves without its last commit, so its last pages will be fetched again.";
  }
  return {};
}

}  // namespace seine

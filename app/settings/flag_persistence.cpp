#include "app/settings/flag_persistence.hpp"

#include "base/ascii.hpp"

namespace seine {
namespace {

struct Flags {
  Persistence persistence;
  std::string_view names;
};

// Every flag has to be here: `crawl` and `serve` do not start with one that is not.
constexpr Flags table[] = {
    // What the run is given to do.
    {Persistence::one_run, "dir config seeds unset resume recrawl-after"},
    // When it ends. A kept limit that was reached would end each later run at once.
    {Persistence::one_run, "max-pages max-bytes max-time stay"},
    // How it is watched. No port is opened that the command does not name.
    {Persistence::one_run, "listen redis-listen quiet log-format"},

    {Persistence::values,
     "scope include exclude strip-param max-depth types max-host-pages max-domain-pages"},
    {Persistence::values, "max-fruitless max-subdomains max-redirects"},
    {Persistence::values, "delay max-crawl-delay per-host per-ip retries retry-wait user-agent"},
    {Persistence::values, "capacity error-rate filter-memory audit resolve dns-servers"},
    {Persistence::values, "connections threads timeout max-body warc-size disk-reserve"},
    {Persistence::values,
     "name partitions node-timeout redis-memory redis-filters redis-connections redis-idle"},
    {Persistence::toggle, "assets no-warc no-cookies allow-private log-skips log-repeats keep-session-ids"},
    {Persistence::files, "blocklist cookies ca-file"},
    {Persistence::secret, "user token"},
    {Persistence::headers, "header"},
    {Persistence::proxy, "proxy"},
    {Persistence::host, "auth-host"},
    {Persistence::redis, "cluster"},
};

}  // namespace

std::optional<Persistence> persistence_of(std::string_view flag) {
  for (auto [persistence, names] : table) {
    while (!names.empty()) {
      if (ascii::take_until(names, ' ') == flag) return persistence;
    }
  }
  return {};
}

}  // namespace seine

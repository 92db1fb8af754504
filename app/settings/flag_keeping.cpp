#include "app/settings/flag_keeping.hpp"

#include "frontier/ascii.hpp"

namespace seine {
namespace {

struct Flags {
  Keeping keeping;
  std::string_view names;
};

// Every flag has to be here: `crawl` and `serve` do not start with one that is not.
constexpr Flags table[] = {
    // What the run is given to do.
    {Keeping::one_run, "dir config seeds unset resume recrawl-after"},
    // When it ends. A kept limit that was reached would end each later run at once.
    {Keeping::one_run, "max-pages max-bytes max-time stay"},
    // How it is watched. No port is opened that the command does not name.
    {Keeping::one_run, "listen redis-listen quiet log-format"},

    {Keeping::values, "scope include exclude strip-param max-depth types max-host-pages max-domain-pages"},
    {Keeping::values, "max-fruitless max-subdomains max-redirects"},
    {Keeping::values, "delay max-crawl-delay per-host per-ip retries retry-wait user-agent"},
    {Keeping::values, "capacity error-rate filter-memory audit resolve dns-servers"},
    {Keeping::values, "connections threads timeout max-body warc-size disk-reserve"},
    {Keeping::values, "name partitions node-timeout redis-memory redis-filters redis-connections redis-idle"},
    {Keeping::toggle, "assets no-warc no-cookies allow-private log-skips log-repeats keep-session-ids"},
    {Keeping::files, "blocklist cookies ca-file"},
    {Keeping::secret, "user token"},
    {Keeping::headers, "header"},
    {Keeping::proxy, "proxy"},
    {Keeping::host, "auth-host"},
    {Keeping::redis, "cluster"},
};

}  // namespace

std::optional<Keeping> keeping_of(std::string_view flag) {
  for (auto [keeping, names] : table) {
    while (!names.empty()) {
      if (ascii::take_until(names, ' ') == flag) return keeping;
    }
  }
  return {};
}

}  // namespace seine

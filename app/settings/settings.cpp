#include "app/settings/settings.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>

#include "app/settings/header_flag.hpp"
#include "base/ascii.hpp"
#include "crawler/robots/product_token.hpp"

namespace seine {

std::string flag_name(std::string_view written) {
  std::string name = ascii::lower(written);
  std::ranges::replace(name, '_', '-');
  return name;
}

CrawlSettings default_crawl_settings() {
  constexpr int most_default_threads = 16;
  CrawlSettings settings;
  settings.crawler.threads = std::clamp(tbb::info::default_concurrency(), 1, most_default_threads);
  settings.crawler.connections = 0;  // for the crawl to choose
  settings.crawler.fetching.user_agent = "seine/" SEINE_VERSION;
  settings.archive_options.software = "seine " SEINE_VERSION;
  return settings;
}

RevisitBounds revisit_bounds(const CrawlSettings& settings) {
  constexpr RevisitBounds usual{std::chrono::hours(1), std::chrono::days(30)};
  if (!settings.continuous) return {};
  const Duration least =
      settings.min_revisit.value_or(std::min(usual.least, settings.max_revisit.value_or(usual.most)));
  const Duration most = settings.max_revisit.value_or(std::max(usual.most, least));
  if (least > most) throw UsageError("--min-revisit cannot be longer than --max-revisit");
  return {least, most};
}

std::shared_ptr<const TlsIdentity> tls_identity(const CrawlSettings& settings) {
  const std::string& certificate = settings.tls_certificate;
  if (certificate.empty() && !settings.tls_key.empty()) throw UsageError("--tls-key needs --tls-cert");
  if (certificate.empty()) return nullptr;
  return std::make_shared<TlsIdentity>(certificate,
                                       settings.tls_key.empty() ? certificate : settings.tls_key);
}

void derive_robots_token(CrawlSettings& settings) {
  std::string& user_agent = settings.crawler.fetching.user_agent;
  for (const std::string& typed : settings.access.headers) {
    if (const HeaderFlag header(typed); ascii::same(header.name, "User-Agent")) user_agent = header.value;
  }
  const std::string token = ascii::lower(product_token(user_agent));
  settings.crawler.reading.robots_token = token;
  settings.frontier.politeness.robots_agent = token == program_token ? "" : token;
}

}  // namespace seine

#include "server/simulator/site.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <vector>

namespace seine {
namespace {

constexpr std::uint32_t delaying_host = 1;
constexpr std::uint32_t slow_host = 2;
constexpr std::uint32_t most_children = 8;
constexpr std::uint32_t menu_pages = 10;
constexpr std::size_t prose_bytes = 1 << 16;

// With quirks, page N has the one that is N modulo their count.
enum class Quirk { redirect, broken_link, disallowed_page, foreign_links, unlinked_page, count };
Quirk quirk_of(std::uint32_t number) { return Quirk(number % static_cast<std::uint32_t>(Quirk::count)); }

// SplitMix64. The standard library's distributions differ between its makers; these pages must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  std::uint32_t below(std::uint64_t limit) {
    return static_cast<std::uint32_t>(((next() >> 32) * limit) >> 32);
  }
  bool chance(double share) { return static_cast<double>(next() >> 11) * 0x1p-53 < share; }

 private:
  std::uint64_t state_;
};

std::string target_in(std::string_view folder, std::uint64_t number) {
  return std::string("/").append(folder).append("/").append(std::to_string(number)).append(".html");
}

std::string page_target(std::uint64_t number) { return number == 0 ? "/" : target_in("pages", number); }

// N, if `target` is spelt exactly as target_in(folder, N) spells it.
std::optional<std::uint32_t> number_in(std::string_view folder, std::string_view target) {
  const std::string_view name = target.substr(target.rfind('/') + 1);
  std::uint32_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return target == target_in(folder, number) ? std::optional(number) : std::nullopt;
}

std::string opening(const std::string& title) {
  return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>" + title +
         "</title></head><body>\n";
}
constexpr std::string_view closing = "</body></html>\n";

std::string anchor(const std::string& href) { return "<a href=\"" + href + "\">more</a>"; }

std::string short_page(const std::string& title) { return (opening(title) + anchor("/")).append(closing); }

void check_range(const char* what, double value, std::uint32_t least, std::uint32_t most) {
  if (value >= least && value <= most) return;
  std::array<char, 32> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size() - 1, value, std::chars_format::general, 12);
  throw std::invalid_argument(std::string("the simulated web's ") + what + " must be from " +
                              std::to_string(least) + " to " + std::to_string(most) + ", not " +
                              digits.data());
}

}  // namespace

SimulatedSite::SimulatedSite(SimulatedWebOptions options) : options_(std::move(options)) {
  check_range("hosts", options_.hosts, 1, 100'000);
  check_range("pages per host", options_.pages_per_host, 1, 1'000'000'000);
  check_range("links per page", options_.links_per_page, 2, 100'000);
  check_range("bytes per page", options_.page_bytes, 0, 64 << 20);
  check_range("share of links to other hosts", options_.cross_host_share, 0, 1);

  constexpr std::array words{"the ",  "net ", "of ",     "a ",    "river ",   "and ",      "boat ", "draws ",
                             "tide ", "in, ", "slowly ", "over ", "herring ", "harbour. ", "cork ", "line "};
  Random random(options_.seed);
  while (prose_.size() < prose_bytes) prose_ += words[random.below(words.size())];
}

std::string SimulatedSite::address(std::uint32_t host) {
  return "127." + std::to_string(1 + host / 62'500) + "." + std::to_string(host / 250 % 250) + "." +
         std::to_string(1 + host % 250);
}

std::string SimulatedSite::authority(std::uint32_t host) const {
  return address(host) + ":" + std::to_string(options_.port);
}

std::string SimulatedSite::origin(std::uint32_t host) const { return "http://" + authority(host); }

std::chrono::microseconds SimulatedSite::latency(std::uint32_t host) const {
  const bool slow = options_.quirks && host == slow_host;
  return slow ? options_.latency + options_.slow_host_latency : options_.latency;
}

SimulatedSite::Reply SimulatedSite::get(std::uint32_t host, std::string_view target) const {
  if (target == "/") return {.body = page(host, 0)};
  if (const auto number = number_in("pages", target); number && *number > 0) {
    if (*number < options_.pages_per_host) return {.body = page(host, *number)};
  }
  if (options_.quirks) {
    const auto exists = [&](std::string_view folder, Quirk quirk) {
      const auto number = number_in(folder, target);
      return number && *number < options_.pages_per_host && quirk_of(*number) == quirk;
    };
    if (target == "/robots.txt") return {.type = "text/plain", .body = robots(host)};
    if (target == "/sitemap.xml") return {.type = "application/xml", .body = sitemap(host)};
    if (exists("old", Quirk::redirect)) {
      return {.status = 301, .location = "/moved" + std::string(target.substr(target.rfind('/')))};
    }
    if (exists("moved", Quirk::redirect) || exists("private", Quirk::disallowed_page) ||
        exists("unlinked", Quirk::unlinked_page)) {
      return {.body = short_page(address(host).append(target))};
    }
  }
  return {.status = 404, .type = "text/plain", .body = "Not found\n"};
}

void SimulatedSite::for_each_target(const std::function<void(const std::string&)>& visit) const {
  visit("/robots.txt");
  if (options_.quirks) visit("/sitemap.xml");
  for (std::uint32_t number = 0; number < options_.pages_per_host; ++number) {
    visit(page_target(number));
    if (!options_.quirks) continue;
    if (quirk_of(number) == Quirk::redirect) {
      visit(target_in("old", number));
      visit(target_in("moved", number));
    }
    if (quirk_of(number) == Quirk::broken_link) visit(target_in("missing", number));
    if (quirk_of(number) == Quirk::unlinked_page) visit(target_in("unlinked", number));
  }
}

std::string SimulatedSite::page(std::uint32_t host, std::uint32_t number) const {
  Random random(Random(options_.seed).next() ^ Random(std::uint64_t{host} << 32 | number).next());
  const std::uint32_t pages = options_.pages_per_host;

  std::vector<std::string> links;
  links.reserve(options_.links_per_page);
  const std::uint64_t children = std::min(options_.links_per_page, most_children);
  for (std::uint64_t child = number * children + 1; child < pages && links.size() < children; ++child) {
    links.push_back(page_target(child));
  }
  while (links.size() < options_.links_per_page) {
    // As on real sites, a few pages get a large share of the links.
    const std::uint32_t to = random.below(random.chance(0.25) ? std::min(pages, menu_pages) : pages);
    if (options_.hosts > 1 && random.chance(options_.cross_host_share)) {
      const std::uint32_t other = (host + 1 + random.below(options_.hosts - 1)) % options_.hosts;
      links.push_back(origin(other) + page_target(to));
    } else if (number > 0 && to > 0 && random.chance(0.5)) {
      links.push_back(std::to_string(to) + (random.chance(0.2) ? ".html#top" : ".html"));
    } else {
      links.push_back(page_target(to));
    }
  }

  std::string html = opening("Page " + std::to_string(number) + " of " + address(host));
  html.reserve(options_.page_bytes);
  if (options_.quirks) html += quirky_links(number);

  constexpr std::string_view before_prose = "<p class=\"text\">";
  constexpr std::string_view before_link = "<a href=\"";
  constexpr std::string_view after_link = "\">more</a></p>\n";
  std::size_t markup = html.size() + closing.size();
  for (const std::string& link : links) {
    markup += before_prose.size() + before_link.size() + link.size() + after_link.size();
  }
  const std::size_t prose = options_.page_bytes - std::min<std::size_t>(markup, options_.page_bytes);
  for (std::size_t index = 0; index < links.size(); ++index) {
    html += before_prose;
    const std::size_t end = html.size() + (prose + index) / links.size();
    while (html.size() < end) html.append(prose_, random.below(prose_bytes), end - html.size());
    html.append(before_link).append(links[index]).append(after_link);
  }
  html += closing;
  return html;
}

std::string SimulatedSite::quirky_links(std::uint32_t number) {
  switch (quirk_of(number)) {
    case Quirk::redirect:
      return anchor(target_in("old", number));
    case Quirk::broken_link:
      return anchor(target_in("missing", number));
    case Quirk::disallowed_page:
      return anchor(target_in("private", number));
    case Quirk::foreign_links:
      return anchor("mailto:someone@example.invalid") + anchor("javascript:void(0)") +
             anchor("https://elsewhere.invalid" + page_target(number));
    default:
      return {};
  }
}

std::string SimulatedSite::robots(std::uint32_t host) const {
  std::string text = "User-agent: *\nDisallow: /private/\n";
  if (host == delaying_host) {
    std::array<char, 32> seconds{};
    std::to_chars(seconds.data(), seconds.data() + seconds.size() - 1,
                  std::chrono::duration<double>(options_.crawl_delay).count(), std::chars_format::fixed);
    text.append("Crawl-delay: ").append(seconds.data()).append("\n");
  }
  return text + "\nSitemap: " + origin(host) + "/sitemap.xml\n";
}

std::string SimulatedSite::sitemap(std::uint32_t host) const {
  std::string xml =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n";
  const std::string start = "<url><loc>" + origin(host);
  const auto list = [&](const std::string& target) {
    xml.append(start).append(target).append("</loc></url>\n");
  };
  list("/");
  for (std::uint32_t number = 0; number < options_.pages_per_host; ++number) {
    if (quirk_of(number) == Quirk::unlinked_page) list(target_in("unlinked", number));
  }
  return xml + "</urlset>\n";
}

}  // namespace seine

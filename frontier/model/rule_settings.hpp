// The rules that a run judges links by. Each run stores its own, so that a reader can say which one keeps
// a URL out. The order of `fields` and of the enum is the format: add at the end only.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "frontier/stats/rendering.hpp"
#include "storage/key.hpp"

namespace seine {

enum class ScopeKind : std::uint8_t { host, domain, prefix, any };
constexpr std::array<std::string_view, 4> scope_names = {"host", "domain", "prefix", "any"};

// Where an endless site is cut off. 0 lifts a limit.
struct TrapLimits {
  std::uint32_t fruitless = 100;
  std::uint32_t subdomains = 1000;
  std::uint32_t redirects = 20;
  // Format 3 had these, for the first four kinds of Trap. What they cut off is offered again.
  std::array<std::uint32_t, 4> lifted{};

  void fields(auto& io) { io(lifted[0], lifted[1], lifted[2], lifted[3], subdomains, redirects, fruitless); }
};

// The settings of the built-in crawler that decide which links and bodies it takes.
struct DownloadSettings {
  bool known = false;  // not for a client's crawler, or from a folder of format 3
  bool assets = false;
  std::vector<std::string> types;
  std::uint64_t max_body = 0;
  bool allow_private = false;

  void fields(auto& io) { io(known, assets, types, max_body, allow_private); }
};

struct RuleSettings {
  ScopeKind scope = ScopeKind::host;
  std::vector<std::string> include;  // RE2 patterns, searched for in the canonical URL
  std::vector<std::string> exclude;
  std::vector<std::string> strip_parameters;
  std::optional<std::uint32_t> max_depth;
  TrapLimits traps;
  std::uint64_t blocklist_digest = 0;  // 0 for no blocklist
  DownloadSettings downloads;
  bool keep_session_ids = false;
  RenderMode render = RenderMode::off;
  bool screenshots = false;

  bool keeps_routes() const { return render != RenderMode::off; }
  void fields(auto& io) {
    io(scope, include, exclude, strip_parameters, max_depth, traps, blocklist_digest, downloads,
       keep_session_ids, render, screenshots);
  }
};

// The exclusions that an operator has added or removed during a run. They outrank the flags of later runs.
struct ExcludeChanges {
  Time time;  // of the last change
  std::vector<std::string> added;
  std::vector<std::string> removed;

  std::vector<std::string> applied_to(std::vector<std::string> patterns) const {
    std::erase_if(patterns, [&](const std::string& pattern) {
      return std::ranges::count(added, pattern) + std::ranges::count(removed, pattern) > 0;
    });
    patterns.insert(patterns.end(), added.begin(), added.end());
    return patterns;
  }

  void fields(auto& io) { io(time, added, removed); }
};

constexpr Key exclude_changes_key{1, 0};  // in Table::settings

}  // namespace seine

// The examples that stand beside the counts. The order of `fields` is the format: add at the end only.
#pragma once

#include <string>
#include <vector>

#include "frontier/stats/stats.hpp"

namespace seine {

// Why a seed led nowhere, kept for the final report of a crawl.
struct SeedProblem {
  std::string url;
  Fault fault = Fault::none;
  std::string detail;
  std::uint16_t status = 0;  // if that is what is wrong

  // It then redirects out of scope, to `detail`.
  bool is_stray_redirect() const { return fault == Fault::none && status == 0; }
  void fields(auto& io) { io(url, fault, detail, status); }
};

struct SkippedLink {
  Verdict reason = Verdict::seen;
  std::string url;  // canonical; if it has no such form, its start as it was written, in ASCII with %-escapes
  std::string via;  // the page that links it; empty for a seed
  Trap trap = Trap::repeats;  // if that is the reason

  void fields(auto& io) { io(reason, url, via, trap); }
};

// Links of one family that were set aside, since their pages had stopped bringing anything new.
struct SetAside {
  std::uint32_t family = 0;
  std::string first_url;
  std::uint64_t links = 0;

  void fields(auto& io) { io(family, first_url, links); }
};

// Makes `skip` the newest example of its reason, and drops the oldest past a few.
void add_example(std::vector<SkippedLink>& examples, SkippedLink skip);
// Counts the links with their family. Only the first few families are kept.
void add_set_aside(std::vector<SetAside>& families, const SetAside&);

}  // namespace seine

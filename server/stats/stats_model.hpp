// The statistics in words. `seine stats`, a crawl's summary and the dashboard all show these
// entries in these words, so they cannot disagree.
#pragma once

#include <string>
#include <vector>

#include "frontier/model/manifest.hpp"

namespace seine {

struct StatEntry {
  std::string name;   // as in JSON
  std::string words;  // to follow the count
  std::uint64_t count = 0;
  std::string path;          // of the count in `seine stats --json`; empty if that has it only in a sum
  std::string_view meaning;  // a sentence, for a reason to skip
};
using StatEntries = std::vector<StatEntry>;

// What became of the accepted URLs, and why the other links were skipped. Each adds up to its whole.
StatEntries url_entries(const Stats&);
StatEntries skip_entries(const Stats&);
StatEntries status_entries(const Stats&);
// These two leave out what is zero.
StatEntries error_entries(const Stats&);
StatEntries trap_entries(const Stats&);

// What a person is shown in place of a code. The words for a trap end the sentence "links that ...".
std::string_view words_for(Verdict);
std::string_view words_for(Fault);
std::string_view words_for(Trap);

// How many new URLs the filter mistook for duplicates, and so skipped wrongly.
struct FilterAccuracy {
  bool has_losses = false;
  std::string figure;                // "None", or a count
  std::string headline;              // a sentence
  std::vector<std::string> details;  // sentences
};
FilterAccuracy filter_accuracy(const Stats&);

}  // namespace seine

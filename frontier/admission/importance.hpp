// Ranks URLs by the links seen so far, with OPIC (Abiteboul, Preda and Cobena, 2003): a seed has one unit of
// cash, and a fetched page shares its cash among its links. A URL's level is the binary logarithm of its
// cash.
//
// The cash lies in a table of fixed size, which favours the richest URLs. The queue keeps each URL's level,
// so a URL that has left the table, as at a restart, loses less than half of its cash. The caller locks.
#pragma once

#include <deque>
#include <vector>

#include "frontier/admission/rules.hpp"

namespace seine {

class Importance {
 public:
  // Throws std::invalid_argument for a bad pattern.
  Importance(const OrderOptions&, std::size_t ranked_urls);

  // The page has been fetched with this boost. Shares its cash among those of its links that have passed the
  // rules.
  void share_cash(UrlView page, Key fingerprint, std::int8_t boost, Candidates& links);

  // Sets the boost of a seed or a link that is accepted or seen. True if it is seen and has reached a new
  // level, so that it is worth moving if it is still queued.
  bool receive(UrlView, Candidates::Item&);

 private:
  struct Account {
    std::uint32_t tag = 0;
    float cash = 0;  // negative once the page is fetched
  };

  Account& account_of(Key fingerprint) { return accounts_[fingerprint.low % accounts_.size()]; }
  static std::uint32_t tag_of(Key fingerprint) { return fingerprint.high >> 32 | 1; }
  int weight_of(UrlView) const;

  const OrderOptions& options_;
  std::deque<Patterns> patterns_;  // one for each weight
  std::vector<Account> accounts_;  // none unless the order is by importance
};

}  // namespace seine

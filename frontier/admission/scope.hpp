#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <string_view>

#include "frontier/fingerprint.hpp"
#include "frontier/options.hpp"

namespace seine {

// The part of the web that the seeds span, as sets of 64-bit hashes. The caller locks.
class Scope {
 public:
  Scope(ScopeKind kind, Fingerprinter fingerprint) : kind_(kind), fingerprint_(fingerprint) {}

  // Widens the scope by a seed, and appends to `additions` what `restore` needs to do the same.
  void add_seed(UrlView seed, std::string& additions);
  void restore(std::string_view additions);
  // Whether those cover any URL that was not covered before.
  static bool widens(std::string_view additions);

  // Whether a seed has this host, with or without "www.".
  bool has_seed_on(UrlView) const;
  // The same, but not for an http URL whose host has only https seeds.
  bool has_seed_at(UrlView) const;
  // Whether some of the URL's host is in scope. That is enough for an asset or a sitemap.
  bool covers_host(UrlView) const;
  // For a URL whose host is covered.
  bool covers_path(UrlView) const;

 private:
  enum class Level : char { host = 'h', domain = 'd', prefix = 'p', origin = 'o' };

  bool insert(Level, std::uint64_t hash);
  bool has(std::string_view text, const boost::unordered_flat_set<std::uint64_t>& set) const {
    return set.contains(fingerprint_(text).low);
  }

  ScopeKind kind_;
  Fingerprinter fingerprint_;
  boost::unordered_flat_set<std::uint64_t> hosts_;
  boost::unordered_flat_set<std::uint64_t> origins_;  // a crawl of an earlier release has none
  boost::unordered_flat_set<std::uint64_t> own_;      // domains or prefixes, if that is the kind
};

}  // namespace seine

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <string_view>

#include "frontier/model/fingerprint.hpp"
#include "frontier/model/options.hpp"

namespace seine {

// The part of the web that the seeds span, as sets of 64-bit hashes. The caller locks.
class Scope {
 public:
  Scope(ScopeKind kind, Fingerprinter fingerprint) : kind_(kind), fingerprint_(fingerprint) {}

  // Widens the scope by a seed, and appends to `additions` what `restore` needs to do the same.
  void add_seed(UrlView seed, std::string& additions);
  // A seed such as "/docs/3.12" is taken for a file in "/docs/", until it redirects into "/docs/3.12/".
  void note_redirect(UrlView from, UrlView to, std::string& additions);
  // In any order, and as often as need be.
  void restore(std::string_view additions);
  // Whether those cover any URL that was not covered before.
  static bool widens(std::string_view additions);

  // Whether a seed has this host, with or without "www.".
  bool has_seed_on(UrlView) const;
  // The same, but not for an http URL whose host has only https seeds.
  bool has_seed_at(UrlView) const;
  // Whether some of the URL's host is in scope.
  bool covers_host(UrlView) const;
  // For a URL whose host is covered.
  bool covers_path(UrlView) const;

 private:
  // An addition of the last two levels follows a `parent`, which names the seed's folder.
  enum class Level : char {
    host = 'h',
    domain = 'd',
    prefix = 'p',
    origin = 'o',
    parent = 'u',
    file = 'f',
    folder = 'r'
  };

  bool add(Level, std::string_view text, std::string& additions);
  void add_with_parent(Level, UrlView seed, std::string& additions);
  bool insert(Level, std::uint64_t hash);
  bool is_prefix(std::string_view folder) const;
  bool has(std::string_view text, const boost::unordered_flat_set<std::uint64_t>& set) const {
    return set.contains(fingerprint_(text).low);
  }

  ScopeKind kind_;
  Fingerprinter fingerprint_;
  boost::unordered_flat_set<std::uint64_t> hosts_;
  boost::unordered_flat_set<std::uint64_t> origins_;  // a crawl of an earlier release has none
  boost::unordered_flat_set<std::uint64_t> own_;      // domains or prefixes, if that is the kind
  // Seeds that may be files, those of them that have turned out to be folders, and how many of the others lie
  // in each folder.
  boost::unordered_flat_set<std::uint64_t> files_;
  boost::unordered_flat_set<std::uint64_t> folders_;
  boost::unordered_flat_map<std::uint64_t, std::int64_t> files_in_;
  std::uint64_t parent_ = 0;
};

}  // namespace seine

#include "frontier/admission/scope.hpp"

#include <cstring>

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

// "example.org/a/b?c" of "https://www.example.org/a/b?c"
std::string_view site_and_target(UrlView url) {
  std::string_view rest = url.text().substr(url.origin().size() - url.authority().size());
  // In "www.com" the first label is the site's own name.
  if (rest.starts_with("www.") && url.name().find('.', 4) != std::string_view::npos) rest.remove_prefix(4);
  return rest;
}

std::string_view site_of(UrlView url) {
  const std::string_view rest = site_and_target(url);
  return rest.substr(0, rest.find('/'));
}

std::string origin_of(UrlView url, bool secure) {
  return std::string(secure ? "https://" : "http://").append(site_of(url));
}

// The seed's folder. "/docs" is taken for "/docs/": whoever asks for a prefix does not mean "/".
std::string prefix_of(UrlView seed) {
  const std::string_view path = seed.path();
  std::string prefix(site_of(seed));
  const std::size_t last_slash = path.rfind('/');
  if (last_slash == 0 && path.size() > 1 && path.find('.') == std::string_view::npos) {
    return prefix.append(path) + '/';
  }
  return prefix.append(path.substr(0, last_slash + 1));
}

constexpr std::size_t addition_size = 1 + sizeof(std::uint64_t);

}  // namespace

// Hosts and domains are recorded whatever the kind is, so that a later run can choose another.
void Scope::add_seed(UrlView seed, std::string& additions) {
  const auto add = [&](Level level, std::string_view text) {
    const std::uint64_t hash = fingerprint_(text).low;
    if (!insert(level, hash)) return false;
    additions += static_cast<char>(level);
    additions.append(reinterpret_cast<const char*>(&hash), sizeof hash);
    return true;
  };
  if (add(Level::host, site_of(seed))) add(Level::domain, registered_domain(seed.name()));
  add(Level::origin, origin_of(seed, seed.secure()));
  if (kind_ == ScopeKind::prefix) add(Level::prefix, prefix_of(seed));
}

void Scope::restore(std::string_view additions) {
  for (; additions.size() >= addition_size; additions.remove_prefix(addition_size)) {
    std::uint64_t hash = 0;
    std::memcpy(&hash, &additions[1], sizeof hash);
    insert(static_cast<Level>(additions[0]), hash);
  }
}

bool Scope::widens(std::string_view additions) {
  for (std::size_t at = 0; at < additions.size(); at += addition_size) {
    if (static_cast<Level>(additions[at]) != Level::origin) return true;
  }
  return false;
}

bool Scope::insert(Level level, std::uint64_t hash) {
  if (level == Level::host) return hosts_.insert(hash).second;
  if (level == Level::origin) return origins_.insert(hash).second;
  const bool needed = kind_ == (level == Level::domain ? ScopeKind::domain : ScopeKind::prefix);
  return !needed || own_.insert(hash).second;
}

bool Scope::has_seed_on(UrlView url) const { return has(site_of(url), hosts_); }

bool Scope::has_seed_at(UrlView url) const {
  return has_seed_on(url) &&
         (url.secure() || has(origin_of(url, false), origins_) || !has(origin_of(url, true), origins_));
}

bool Scope::covers_host(UrlView url) const {
  if (kind_ == ScopeKind::any || has_seed_on(url)) return true;
  return kind_ == ScopeKind::domain && has(registered_domain(url.name()), own_);
}

bool Scope::covers_path(UrlView url) const {
  if (kind_ != ScopeKind::prefix) return true;
  std::string_view text = site_and_target(url);
  text = text.substr(0, text.find('?'));
  for (auto slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/', slash + 1)) {
    if (has(text.substr(0, slash + 1), own_)) return true;
  }
  return has(std::string(text) + '/', own_);  // "/docs" belongs to "/docs/"
}

}  // namespace seine

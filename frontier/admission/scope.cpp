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

std::string site_and_path(UrlView url) { return std::string(site_of(url)).append(url.path()); }

// The seed's folder. "/docs" is taken for "/docs/": whoever asks for a prefix does not mean "/".
std::string prefix_of(UrlView seed) {
  const std::string_view path = seed.path();
  const std::size_t last_slash = path.rfind('/');
  if (last_slash == 0 && path.size() > 1 && path.find('.') == std::string_view::npos)
    return site_and_path(seed) + '/';
  return std::string(site_of(seed)).append(path.substr(0, last_slash + 1));
}

constexpr std::size_t addition_size = 1 + sizeof(std::uint64_t);

}  // namespace

// Hosts and domains are recorded whatever the kind is, so that a later run can choose another.
void Scope::add_seed(UrlView seed, std::string& additions) {
  const std::string origin = origin_of(seed, seed.secure());
  // An origin is recorded with its host, so a known one needs nothing more.
  if (!has(origin, origins_)) {
    if (add(Level::host, site_of(seed), additions))
      add(Level::domain, registered_domain(seed.name()), additions);
    add(Level::origin, origin, additions);
  }
  if (kind_ != ScopeKind::prefix) return;
  const std::string prefix = prefix_of(seed);
  if (prefix.starts_with(site_and_path(seed))) {
    add(Level::prefix, prefix, additions);
  } else if (!has(prefix, own_) && !has(site_and_path(seed), files_)) {
    add_with_parent(Level::file, seed, additions);
  }
}

void Scope::note_redirect(UrlView from, UrlView to, std::string& additions) {
  const std::string seed = site_and_path(from);
  if (!has(seed, files_) || has(seed, folders_) || !site_and_path(to).starts_with(seed + '/')) return;
  add(Level::prefix, seed + '/', additions);
  add_with_parent(Level::folder, from, additions);
}

bool Scope::add(Level level, std::string_view text, std::string& additions) {
  const std::uint64_t hash = fingerprint_(text).low;
  if (!insert(level, hash)) return false;
  additions += static_cast<char>(level);
  additions.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  return true;
}

void Scope::add_with_parent(Level level, UrlView seed, std::string& additions) {
  add(Level::parent, prefix_of(seed), additions);
  add(level, site_and_path(seed), additions);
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
  if (level == Level::parent) {
    parent_ = hash;
    return true;
  }
  if (level == Level::file || level == Level::folder) {
    if (kind_ != ScopeKind::prefix) return true;
    const auto stands_for_parent = [&] { return files_.contains(hash) && !folders_.contains(hash) ? 1 : 0; };
    files_in_[parent_] -= stands_for_parent();
    (level == Level::file ? files_ : folders_).insert(hash);
    files_in_[parent_] += stands_for_parent();
    return true;
  }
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

bool Scope::is_prefix(std::string_view folder) const {
  const std::uint64_t hash = fingerprint_(folder).low;
  if (own_.contains(hash)) return true;
  const auto files = files_in_.find(hash);
  return files != files_in_.end() && files->second > 0;
}

bool Scope::covers_path(UrlView url) const {
  if (kind_ != ScopeKind::prefix) return true;
  std::string_view text = site_and_target(url);
  text = text.substr(0, text.find_first_of("?#"));
  for (auto slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/', slash + 1)) {
    if (is_prefix(text.substr(0, slash + 1))) return true;
  }
  return is_prefix(std::string(text) + '/');  // "/docs" belongs to "/docs/"
}

}  // namespace seine

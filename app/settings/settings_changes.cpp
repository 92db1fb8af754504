#include "app/settings/settings_changes.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "app/settings/flags.hpp"
#include "app/settings/header_flag.hpp"
#include "app/settings/proxy_variables.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_reader.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

bool is_public_header(const std::string& typed) {
  return HeaderFlag(typed).reach() == HeaderReach::every_host;
}

// A later run cannot read a pipe again, or what a shell has opened for this one.
bool is_transient(const std::string& path) {
  std::error_code missing;
  return path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         fs::is_other(path, missing);
}

// A link in the last place stays one, since its owner may point it to a newer file.
std::string absolute_path(const std::string& path) {
  const fs::path whole = fs::absolute(path);
  return fs::weakly_canonical(whole.parent_path()) / whole.filename();
}

bool has_password(const std::string& proxy) { return proxy.find('@') != std::string::npos; }

bool is_secret(Persistence persistence, const Texts& values) {
  if (values.empty()) return false;
  if (persistence == Persistence::files) return std::ranges::any_of(values, is_transient);
  if (persistence == Persistence::proxy) return has_password(values.back());
  return persistence == Persistence::secret && !values.back().empty();
}

// As much of a flag's values as may be saved.
Texts values_to_save(const CrawlSettings& run, Persistence persistence, Texts texts) {
  using enum Persistence;
  if (persistence == one_run || persistence == secret || is_secret(persistence, texts)) return {};
  if (persistence == redis) return run.cluster.redis ? Texts{run.cluster.redis->url()} : Texts();
  if (persistence == headers) std::erase_if(texts, std::not_fn(is_public_header));
  if (persistence == files || persistence == host) std::erase(texts, "");
  for (std::string& text : texts) {
    if (persistence == files) text = absolute_path(text);
    if (persistence == host && text.find_first_of("@?") != std::string::npos)
      text = UrlView(typed_url(text)).origin();
  }
  return texts;
}

void drop_header(std::string_view name, FlagValues& flags) {
  Texts& headers = flags["header"];
  std::erase_if(headers, [&](const std::string& typed) { return ascii::same(HeaderFlag(typed).name, name); });
  if (headers.empty()) flags.erase("header");
}

void unset(const std::string& typed, SettingsFile& saved) {
  std::string_view part = ascii::trim(typed);
  while (part.starts_with('-')) part.remove_prefix(1);
  const std::string flag = flag_name(ascii::take_until(part, ':'));
  if (flag == "all" && part.empty()) {
    saved = {.paused = saved.paused};
    return;
  }
  const std::optional<Persistence> persistence =
      flag == seed_password ? Persistence::secret : persistence_of(flag);
  if (!persistence || (!part.empty() && flag != "header" && flag != seed_password))
    refuse_flag("--unset", typed, "the name of a flag, header:NAME, password:HOST or all");
  if (part.empty()) {
    saved.flags.erase(flag);
    std::erase_if(saved.needs, [&](const std::string& name) { return flag_of_secret(name) == flag; });
  } else {
    if (flag == "header") drop_header(part, saved.flags);
    saved.needs.erase(flag + ':' + std::string(part));
  }
  if (flag == "auth-host") saved.credentials_for.clear();
}

// Neither the order of a list nor a repeat in it changes the crawl.
std::string show_values(const FlagValues& flags, const std::string& flag) {
  const auto found = flags.find(flag);
  if (found == flags.end()) return "unset";
  if (persistence_of(flag) == Persistence::toggle) return "on";
  const auto needs_no_quotes = [](char c) {
    return ascii::is_letter(c) || ascii::is_digit(c) || c == '.' || c == '-' || c == '/' || c == '_';
  };
  std::set<std::string> shown;
  for (const std::string& value : found->second) {
    const bool plain = !value.empty() && value != "unset" && std::ranges::all_of(value, needs_no_quotes);
    shown.insert(plain ? value : '\'' + value + '\'');
  }
  return fmt::format("{}", fmt::join(shown, " "));
}

}  // namespace

SettingsFile merge_settings(const CrawlSettings& run, SettingsFile saved) {
  for (const std::string& name : run.unset) unset(name, saved);
  saved.command = run.command;
  if (run.resume) saved.paused = false;
  // A saved header would win over the flag.
  if (run.given.contains("user-agent")) drop_header("User-Agent", saved.flags);

  for (const auto& [flag, given] : run.given) {
    const Persistence persistence = persistence_of(flag).value_or(Persistence::one_run);
    Texts values = values_to_save(run, persistence, given);
    // Every run gives the secret headers again, which is no wish to drop the others.
    if (persistence == Persistence::headers && values.empty() && !given.empty()) continue;
    // An empty secret is more often a variable that was not set than a wish to go without.
    if (persistence != Persistence::secret) saved.needs.erase(flag);
    if (values.empty()) {
      saved.flags.erase(flag);
    } else {
      saved.flags[flag] = std::move(values);
    }
  }
  saved.needs.merge(secrets_of(run));
  if (saved.flags.contains("proxy")) saved.needs.erase("proxy");  // it wins over the variables
  return saved;
}

SecretNames secrets_of(const CrawlSettings& run) {
  SecretNames names;
  for (const auto& [flag, values] : run.given) {
    if (flag != "token" && is_secret(persistence_of(flag).value_or(Persistence::one_run), values))
      names.insert(flag);
  }
  for (const std::string& typed : run.access.headers) {
    if (!is_public_header(typed)) names.insert("header:" + HeaderFlag(typed).name);
  }
  // These two may come from the environment.
  if (has_flag(run, "proxy") && !run.access.proxy) {
    const Proxies variables = proxy_variables();
    if (has_password(variables.http) || has_password(variables.https)) names.insert("proxy");
  }
  if (run.listens() && !run.token.empty()) names.insert("token");
  return names;
}

std::string flag_of_secret(const std::string& name) { return name.substr(0, name.find(':')); }

std::string show_secret(const std::string& name) {
  std::string_view part = name;
  const std::string flag(ascii::take_until(part, ':'));
  if (flag == seed_password) return "the name:password@ in a seed on " + std::string(part);
  return "--" + flag + (part.empty() ? "" : " ") + std::string(part);
}

std::string show_changes(const SettingsFile& before, const SettingsFile& now) {
  const auto shown = [](const SettingsFile& file, const std::string& name) {
    return file.needs.contains(name) ? "a secret" : show_values(file.flags, name);
  };
  SecretNames names;
  for (const SettingsFile* file : {&before, &now}) {
    for (const auto& [flag, values] : file->flags) names.insert(flag);
    names.insert(file->needs.begin(), file->needs.end());
  }
  Texts changes;
  for (const std::string& name : names) {
    if (const std::string from = shown(before, name), to = shown(now, name); from != to)
      changes.push_back(fmt::format("{} from {} to {}", show_secret(name), from, to));
  }
  return fmt::format("{}", fmt::join(changes, "; "));
}

}  // namespace seine

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "base/ascii.hpp"
#include "base/utf8_stream.hpp"
#include "crawler/robots/robots.hpp"

namespace seine {
namespace {

enum class Key { other, user_agent, allow, disallow, crawl_delay, sitemap };

struct Spelling {
  std::string_view text;
  Key key;
};

// Section 2.2.4 lets a crawler be lenient with misspelt keys.
constexpr Spelling spellings[] = {
    {"disallow", Key::disallow},       {"allow", Key::allow},
    {"user-agent", Key::user_agent},   {"sitemap", Key::sitemap},
    {"crawl-delay", Key::crawl_delay}, {"useragent", Key::user_agent},
    {"user agent", Key::user_agent},   {"user_agent", Key::user_agent},
    {"dissallow", Key::disallow},      {"dissalow", Key::disallow},
    {"disalow", Key::disallow},        {"site-map", Key::sitemap},
    {"crawl delay", Key::crawl_delay}, {"crawldelay", Key::crawl_delay},
};

struct Record {
  Key key = Key::other;
  std::string_view value;
};

Record read_record(std::string_view line) {
  line = ascii::trim(ascii::take_until(line, '#'));
  for (const Spelling& spelling : spellings) {
    if (!ascii::starts_with(line, spelling.text)) continue;
    const std::string_view after = line.substr(spelling.text.size());
    const std::string_view value = ascii::trim(after);
    if (value.starts_with(':')) return {spelling.key, ascii::trim(value.substr(1))};
    // The colon may be forgotten, but a sentence that begins with a key is no record.
    const bool one_word = std::none_of(value.begin(), value.end(), ascii::is_space);
    if (value.size() < after.size() && one_word) return {spelling.key, value};
  }
  return {};
}

bool names(std::string_view value, std::string_view agent) {
  const std::string_view token = leading_token(agent);
  return !token.empty() && ascii::same(leading_token(value), token);
}

std::optional<std::chrono::microseconds> read_delay(std::string_view value) {
  std::string number(value);
  std::replace(number.begin(), number.end(), ',', '.');
  double seconds = -1;
  std::from_chars(number.data(), number.data() + number.size(), seconds);
  if (number.empty() || ascii::is_letter(number.front()) || !(seconds >= 0)) return {};
  using Seconds = std::chrono::duration<double>;
  return std::chrono::round<std::chrono::microseconds>(std::min<Seconds>(Seconds(seconds), max_robots_delay));
}

// All that the file says to one name: the agent's own, its fallback, or "*". Groups of the same name merge.
struct AgentRules {
  bool named = false;
  bool takes_rules = false;
  bool takes_delay = false;
  std::vector<std::string> rules;
  std::optional<std::chrono::microseconds> delay;
  // A user-agent line after a rule begins a new group. Crawl-delay must not end a group (section 2.2.4),
  // yet it is meant only for the run of user-agent lines above it.
  bool after_rule = false;
  bool after_delay = false;

  void read_user_agent(bool is_mine) {
    takes_rules = is_mine || (takes_rules && !after_rule);
    takes_delay = is_mine || (takes_delay && !after_rule && !after_delay);
    named = named || is_mine;
    after_rule = after_delay = false;
  }

  void read_rule(const Record& record) {
    after_rule = true;
    if (!takes_rules || !(record.value.starts_with('/') || record.value.starts_with('*'))) return;
    rules.push_back((record.key == Key::allow ? '+' : '-') + normalize_pattern(record.value));
  }

  void read_crawl_delay(std::string_view value) {
    after_delay = true;
    if (takes_delay) delay = std::max(delay, read_delay(value));
  }
};

// Section 2.2.2: the longest pattern wins, and of two as long, Allow ("+" sorts before "-").
std::string in_order_of_precedence(std::vector<std::string> rules) {
  if (std::all_of(rules.begin(), rules.end(), [](const std::string& rule) { return rule[0] == '+'; }))
    return {};
  std::sort(rules.begin(), rules.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  rules.erase(std::unique(rules.begin(), rules.end()), rules.end());
  std::string text;
  for (const std::string& rule : rules) text.append(rule) += '\n';
  return text;
}

std::string whole_lines(std::string_view bytes) {
  std::string text;
  Utf8Stream().append(bytes.substr(0, max_robots_bytes), text);
  // A byte order mark that is incomplete, or one of several.
  text.erase(0, text.find_first_not_of("\xEF\xBB\xBF"));
  std::replace(text.begin(), text.end(), '\r', '\n');
  if (bytes.size() >= max_robots_bytes) text.resize(text.rfind('\n') + 1);
  return text;
}

}  // namespace

RobotsFile parse_robots(std::string_view bytes, std::string_view agent, std::string_view fallback) {
  const std::string text = whole_lines(bytes);
  RobotsFile file;
  AgentRules own, second, anyone;
  std::unordered_set<std::string_view> sitemaps;

  for (std::string_view rest = text; !rest.empty();) {
    const Record record = read_record(ascii::take_until(rest, '\n'));
    const std::string_view value = record.value;
    switch (record.key) {
      case Key::user_agent:
        own.read_user_agent(names(value, agent));
        second.read_user_agent(names(value, fallback));
        anyone.read_user_agent(value.starts_with('*') && (value.size() == 1 || ascii::is_space(value[1])));
        break;
      case Key::allow:
      case Key::disallow:
        for (AgentRules* group : {&own, &second, &anyone}) group->read_rule(record);
        break;
      case Key::crawl_delay:
        for (AgentRules* group : {&own, &second, &anyone}) group->read_crawl_delay(value);
        break;
      case Key::sitemap:
        if (!value.empty() && sitemaps.insert(value).second) file.sitemaps.emplace_back(value);
        break;
      case Key::other:
        break;
    }
  }
  AgentRules& chosen = own.named ? own : second.named ? second : anyone;
  file.rules = in_order_of_precedence(std::move(chosen.rules));
  file.crawl_delay = chosen.delay;
  return file;
}

}  // namespace seine

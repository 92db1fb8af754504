#include "frontier/admission/link_pattern.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "base/ascii.hpp"
#include "frontier/admission/url_date.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

constexpr std::size_t most_compared_parameters = 32;
constexpr std::size_t most_counting_digits = 6;  // a longer number is a time or an id
constexpr std::size_t shortest_id = 6;
constexpr std::size_t shortest_token = 16;
constexpr std::size_t uuid_length = 36;
constexpr int weeks_in_a_year = 53;

bool has_digit(std::string_view text) { return std::ranges::any_of(text, ascii::is_digit); }
bool has_letter(std::string_view text) { return std::ranges::any_of(text, ascii::is_letter); }

bool is_token(std::string_view text) {
  const bool has_words = text.find_first_of("-_.%+") != ascii::npos;
  return text.size() >= shortest_token && (!has_words || (text.size() == uuid_length && text[8] == '-'));
}

// Takes a run of digits, a run of letters, or one other byte.
std::string_view take_run(std::string_view& rest) {
  const auto is_alike = ascii::is_digit(rest.front()) ? ascii::is_digit : ascii::is_letter;
  const std::string_view run = rest.substr(
      0, std::max<std::size_t>(std::find_if_not(rest.begin(), rest.end(), is_alike) - rest.begin(), 1));
  rest.remove_prefix(run.size());
  return run;
}

// What `piece` has more than `other`, if that is all the difference; or else nothing.
std::string_view insertion(std::string_view piece, std::string_view other) {
  if (other.empty() || piece.size() <= other.size()) return {};
  const std::size_t start = std::ranges::mismatch(piece, other).in1 - piece.begin();
  return piece.ends_with(other.substr(start)) ? piece.substr(start, piece.size() - other.size()) : "";
}

// As "/calendar/2031/janvier", whose month may be in any language.
bool ends_in_year_and_word(const UrlParts& url) {
  const auto end = url.segments.end() - (url.segments.back().empty() ? 1 : 0);
  return end - url.segments.begin() >= 2 && end[-2].size() == 4 &&
         std::ranges::all_of(end[-2], ascii::is_digit);
}

// Whether the two are numbers that one could count from one to the other.
bool are_near(std::string_view one, std::string_view other) {
  constexpr std::int64_t farthest = 1000;
  const auto value = [](std::string_view text) -> std::optional<std::int64_t> {
    std::int64_t number = 0;
    const bool whole = text.size() <= most_counting_digits &&
                       std::from_chars(text.begin(), text.end(), number).ptr == text.end();
    return whole ? std::optional(number) : std::nullopt;
  };
  const auto first = value(one);
  const auto second = value(other);
  return first && second && std::abs(*first - *second) <= farthest;
}

struct Number {
  std::string_view digits;
  std::int64_t value = 0;  // 0 for a long one
};

struct Shape {
  Shape(std::string_view rest, bool dated) {
    const bool negative = rest.size() > 1 && rest[0] == '-' && ascii::is_digit(rest[1]);
    rest.remove_prefix(negative ? 1 : 0);
    while (!rest.empty()) {
      const std::string_view run = take_run(rest);
      if (!ascii::is_digit(run.front())) {
        text += dated && is_calendar_word(run) ? "#" : run;
        continue;
      }
      text += '#';
      Number& number = numbers.emplace_back(Number{run});
      if (run.size() <= most_counting_digits) std::from_chars(run.begin(), run.end(), number.value);
    }
    if (negative) numbers.front().value *= -1;
  }

  std::string text;  // with "#" for each number
  boost::container::small_vector<Number, 4> numbers;
};

}  // namespace

UrlParts::UrlParts(UrlView whole) : url(whole) {
  const auto add_parameters = [&](std::string_view rest) {
    while (!rest.empty()) {
      const std::string_view piece = rest.substr(0, rest.find_first_of("&;"));
      rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
      const std::size_t sign = piece.find('=');
      if (!piece.empty()) parameters.push_back({piece.substr(0, sign + 1), piece.substr(sign + 1)});
    }
  };
  for (std::string_view rest = url.path(); !rest.empty();) {
    std::string_view segment = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(segment.size() + 1);
    segments.push_back(ascii::take_until(segment, ';'));
    add_parameters(segment);
  }
  add_parameters(url.query());
}

// Makes one link's pattern from the pieces in which it differs from its page.
class LinkPatterns::Writer {
 public:
  explicit Writer(UrlView link) : month_(month_in(link.target())) {}

  void add(std::string_view text) { pattern_.text.append(text) += ' '; }
  void add_token(std::string_view name, Step step) {
    add(name);
    pattern_.family = name;
    token_ = step;
  }
  void add_name(std::string_view name) {
    add(name);
    names_ += name;
  }
  bool has_shape_of(std::string_view piece, std::string_view other) const {
    return has_digit(piece) && shape_of(piece).text == shape_of(other).text;
  }

  // Numbers are written as their distance from the page's, and those of a date not at all.
  void add_piece(std::string_view piece, std::string_view counterpart) {
    const Shape ours = shape_of(piece);
    const Shape theirs = shape_of(counterpart);
    const bool alike = ours.text == theirs.text && ours.numbers.size() == theirs.numbers.size();
    add(ours.text);
    if (month_ && ours.text != piece) pattern_.step = Step::date;
    for (std::size_t i = 0; i < ours.numbers.size(); ++i) {
      const Number& number = ours.numbers[i];
      if (is_part_of_date(number)) continue;
      if (alike && !month_) pattern_.step = Step::numbers;
      add(alike ? std::to_string(number.value - theirs.numbers[i].value) : std::string(number.digits));
    }
  }

  // A URL that grows is a variant, whatever else the link changes.
  void note_growth() { growth_ = pattern_.text; }

  LinkPattern finish(const UrlParts& link, const UrlParts& page) && {
    std::string& family = pattern_.family;
    if (token_) {
      pattern_.step = *token_;
    } else if (!growth_.empty() && (pattern_.step != Step::date || has_letter(growth_))) {
      family = growth_;
      pattern_.step = Step::variant;
    } else if (pattern_.step == Step::words && link.url.path() == page.url.path()) {
      // All filters and orders of one list are one family. Its first "page=2" is none of them.
      family = std::string(link.url.path()) + (has_digit(pattern_.text) ? pattern_.text : "");
      pattern_.step = Step::variant;
    } else if (!month_ && ends_in_year_and_word(link) && ends_in_year_and_word(page)) {
      family = shape_of(link.segments.front()).text + "/#";
      pattern_.step = Step::date;
    } else if (pattern_.step == Step::words) {
      family = pattern_.text;
    } else {
      for (const std::string_view segment : link.segments) family.append(shape_of(segment).text) += '/';
      if (!month_) family += names_;
    }
    return std::move(pattern_);
  }

 private:
  Shape shape_of(std::string_view piece) const { return {piece, month_.has_value()}; }

  bool is_part_of_date(const Number& number) const {
    if (!month_) return false;
    if (number.digits.size() <= 2) return number.value <= weeks_in_a_year;
    int year = 0;
    std::from_chars(number.digits.begin(), number.digits.substr(0, 4).end(), year);
    return std::abs(year - *month_ / 12) <= 1;
  }

  std::optional<int> month_;
  LinkPattern pattern_;
  std::optional<Step> token_;
  std::string names_;  // of the parameters that differ
  std::string growth_;
};

const UrlParts::Parameter* LinkPatterns::counterpart_of(const Parameter& parameter) const {
  const Parameter* found = nullptr;
  for (std::size_t i = 0; i < std::min(page_.parameters.size(), most_compared_parameters); ++i) {
    const Parameter& own = page_.parameters[i];
    if (own.name != parameter.name) continue;
    found = &own;
    if (own.value == parameter.value) break;
  }
  return found;
}

LinkPatterns::LinkPatterns(UrlView page)
    : page_(page),
      may_have_session_(!page_.parameters.empty() || std::ranges::any_of(page_.segments, is_token)) {}

bool LinkPatterns::replaces_token(const UrlParts& link, std::size_t segment) const {
  if (segment >= page_.segments.size()) return false;
  const std::string_view ours = link.segments[segment];
  const std::string_view theirs = page_.segments[segment];
  return ours != theirs && is_token(ours) && is_token(theirs) && (has_digit(ours) || has_digit(theirs));
}

void LinkPatterns::observe(UrlView link) {
  if (!may_have_session_) return;
  const std::string_view path = link.path().substr(0, link.path().find(';'));
  const auto note = [&](std::string_view name, std::string_view text) {
    const auto [place, is_new] = values_.try_emplace({name, text}, Value{path});
    value_counts_[name] += is_new ? 1 : 0;
    Value& value = place->second;
    value.is_shared |= value.path != path;
    has_shared_values_ |= value.is_shared;
  };
  const UrlParts parts(link);
  for (std::size_t i = 0; i < parts.segments.size(); ++i) {
    if (replaces_token(parts, i)) note({}, parts.segments[i]);
  }
  for (const Parameter& parameter : parts.parameters) {
    const Parameter* own = counterpart_of(parameter);
    if (own != nullptr && own->value != parameter.value) note(parameter.name, parameter.value);
  }
}

bool LinkPatterns::is_shared(std::string_view name, std::string_view value) const {
  const auto found = values_.find({name, value});
  return found != values_.end() && found->second.is_shared;
}

std::optional<UrlParts::Parameter> LinkPatterns::session_in(const UrlParts& link) const {
  if (!has_shared_values_) return {};
  for (const std::string_view segment : link.segments) {
    if (is_shared({}, segment) && value_counts_.at({}) == 1) return Parameter{{}, segment};
  }
  for (const Parameter& parameter : link.parameters) {
    const Parameter* own = counterpart_of(parameter);
    const auto [name, value] = parameter;
    if (own == nullptr || value.empty() || !is_shared(name, value)) continue;
    // A page has one session, and may link several ways to each of many items.
    if (value_counts_.at(name) > 1) continue;
    if (!are_near(value, own->value) && !month_in(value)) return parameter;
  }
  return {};
}

LinkPattern LinkPatterns::of(UrlView link) const {
  const UrlParts parts(link);
  if (const std::optional<Parameter> session = session_in(parts)) {
    std::string text(link.text());
    text.erase(session->value.data() - link.text().data(), session->value.size());
    return {std::move(text), "session " + std::string(session->name), Step::session};
  }
  Writer writer(link);
  // A host that links to one below it makes that name from its own.
  const std::string_view host = link.authority();
  const std::string_view own_host = page_.url.authority();
  if (host != own_host)
    writer.add(host.ends_with(own_host) ? host.substr(0, host.size() - own_host.size()) : host);
  if (host != own_host && host.ends_with(own_host)) writer.note_growth();
  write_path(parts, writer);
  for (const Parameter& parameter : parts.parameters) write_parameter(parameter, writer);
  return std::move(writer).finish(parts, page_);
}

// The segments between the start and the end that both paths have.
void LinkPatterns::write_path(const UrlParts& link, Writer& writer) const {
  std::span<const std::string_view> ours(link.segments.data(), link.segments.size());
  std::span<const std::string_view> theirs(page_.segments.data(), page_.segments.size());
  while (!ours.empty() && !theirs.empty() && ours.front() == theirs.front()) {
    ours = ours.subspan(1);
    theirs = theirs.subspan(1);
  }
  while (!ours.empty() && !theirs.empty() && ours.back() == theirs.back()) {
    ours = ours.first(ours.size() - 1);
    theirs = theirs.first(theirs.size() - 1);
  }
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::string_view counterpart = i < theirs.size() ? theirs[i] : std::string_view();
    if (const std::string_view added = insertion(ours[i], counterpart);
        !added.empty() && !writer.has_shape_of(ours[i], counterpart)) {
      writer.add_piece(added, {});
      writer.note_growth();
    } else if (is_token(ours[i]) && is_token(counterpart) && has_digit(ours[i])) {
      writer.add_token("/", Step::token);
    } else {
      writer.add_piece(ours[i], counterpart);
    }
  }
  if (theirs.empty() && !ours.empty()) writer.note_growth();
}

void LinkPatterns::write_parameter(const Parameter& parameter, Writer& writer) const {
  const auto [name, value] = parameter;
  const Parameter* own = counterpart_of(parameter);
  if (own != nullptr && own->value == value) return;
  writer.add_name(name);
  const std::string_view address = page_.url.path() == "/" ? page_.url.target() : page_.url.path();
  if (address.size() > 1 && value.size() >= address.size() &&
      percent::decode(value).find(address) != ascii::npos)
    return writer.note_growth();
  if (own == nullptr) return writer.add_piece(value, {});

  const bool alike = writer.has_shape_of(value, own->value);
  if (const std::string_view added = insertion(value, own->value); !alike && !added.empty()) {
    writer.add_piece(added, {});
    return writer.note_growth();
  }
  const bool is_id = value.size() >= shortest_id && has_digit(value) && has_letter(value) && !alike &&
                     !month_in(value).has_value();
  if (is_id || is_token(value)) return writer.add_token(name, Step::token);
  if (is_shared(name, value) && are_near(value, own->value)) return writer.add_token(name, Step::numbers);
  writer.add_piece(value, own->value);
}

}  // namespace seine

// What holds for every input, shared by the property test and the fuzzer.
#pragma once

#include <boost/url/parse.hpp>
#include <string>

#include "frontier/url/canonical.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/parameter_stripper.hpp"

namespace seine::testing {

// The first promise that the canonical form of `input` breaks, or "".
inline std::string_view broken_url_promise(std::string_view input, const UrlView* base) {
  constexpr std::string_view before = "?a;b/";
  std::string out(before);
  if (append_canonical(input, base, out) != UrlError::none)
    return out == before ? "" : "an error left output";

  const std::string url = out.substr(before.size());
  const UrlView view(url);
  if (url.size() > max_url_length) return "too long";
  if (canonical_url(url) != url || canonical_url(url, base) != url) return "not its own canonical form";
  // Boost.URL 1.81 refuses a domain that starts like an IPv4 address, such as 1.2.3.4.example.
  const bool judge_host = is_address(view.name()) || view.name().find_first_of("0123456789") != 0;
  const std::string judged = judge_host ? url : "http://x" + url.substr(url.find("//") + 2);
  const auto parsed = boost::urls::parse_uri(judged);
  if (!parsed) return "not an RFC 3986 URI";
  if (parsed->has_fragment() || parsed->has_userinfo()) return "a fragment or credentials stayed";
  if (std::string_view(parsed->encoded_path()) != view.path()) return "UrlView finds another path";
  if (view.name().find(registered_domain(view.name())) == std::string_view::npos) return "a foreign domain";

  static const ParameterStripper stripper({"a", "b*"});
  stripper.strip(out, before.size());
  if (!out.starts_with(before)) return "stripping changed the text before the URL";
  const std::string stripped = out.substr(before.size());
  if (canonical_url(stripped) != stripped) return "not canonical after stripping";
  stripper.strip(out, before.size());
  return out.substr(before.size()) == stripped ? "" : "stripping twice removes more";
}

}  // namespace seine::testing

#include "frontier/url/host_name.hpp"

#include <libpsl.h>

#include <stdexcept>
#include <string>

#include "base/ascii.hpp"

namespace seine {
namespace {

// The newer of the system's list and libpsl's own. It is never freed, so that threads may still ask
// while the program ends.
const psl_ctx_t* public_suffixes() {
  static const psl_ctx_t* const list = psl_latest(nullptr);
  if (list == nullptr) throw std::runtime_error("libpsl finds no Public Suffix List: install publicsuffix");
  return list;
}

}  // namespace

bool is_address(std::string_view name) {
  // A canonical name that ends in a number is an IPv4 address: nothing else may.
  const std::string_view last = name.substr(name.rfind('.') + 1);
  return name.starts_with('[') || (!last.empty() && std::all_of(last.begin(), last.end(), ascii::is_digit));
}

std::string_view registered_domain(std::string_view name) {
  if (is_address(name)) return name;
  if (name.size() > 1 && name.ends_with('.')) name.remove_suffix(1);
  const std::string terminated(name);
  const char* domain = psl_registrable_domain(public_suffixes(), terminated.c_str());
  return domain == nullptr ? name : name.substr(domain - terminated.c_str());
}

}  // namespace seine

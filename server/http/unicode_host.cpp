#include "server/http/unicode_host.hpp"

#include <unicode/bytestream.h>
#include <unicode/idna.h>
#include <unicode/normalizer2.h>

#include <memory>

#include "frontier/url/url_view.hpp"

namespace seine {

std::string unicode_host(std::string_view authority) {
  if (authority.find("xn--") == std::string_view::npos) return std::string(authority);
  UErrorCode status = U_ZERO_ERROR;
  static const std::unique_ptr<const icu::IDNA> uts46(icu::IDNA::createUTS46Instance(
      UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_UNICODE, status));
  const std::string_view name = UrlView::name_of(authority);
  std::string decoded;
  icu::StringByteSink<std::string> sink(&decoded);
  icu::IDNAInfo info;
  if (uts46) uts46->nameToUnicodeUTF8(name, sink, info, status);
  if (!uts46 || U_FAILURE(status) || info.hasErrors()) return std::string(authority);
  return decoded.append(authority.substr(name.size()));
}

std::string folded_host_part(std::string_view typed) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* uts46 = icu::Normalizer2::getInstance(nullptr, "uts46", UNORM2_COMPOSE, status);
  std::string folded;
  icu::StringByteSink<std::string> sink(&folded);
  if (U_SUCCESS(status)) uts46->normalizeUTF8(0, typed, sink, nullptr, status);
  return U_SUCCESS(status) ? folded : std::string(typed);
}

}  // namespace seine

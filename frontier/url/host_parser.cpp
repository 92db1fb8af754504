// The URL standard's host parser and serializer (sections 3.5 and 3.6).
#include "frontier/url/host_parser.hpp"

#include <arpa/inet.h>
#include <unicode/bytestream.h>
#include <unicode/idna.h>

#include <array>
#include <charconv>
#include <memory>
#include <optional>
#include <stdexcept>

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

// What a canonical domain holds, and what browsers allow in one although RFC 3986 does not.
constexpr ByteSet domain_bytes = digits_and_lower_case.with("-._~!$&'()*+,;=");
constexpr ByteSet domain_bytes_to_escape("\"`{}");

// A part of an IPv4 address: decimal, octal after "0", or hexadecimal after "0x". Saturates.
std::optional<std::uint64_t> ipv4_number(std::string_view text) {
  if (text.empty() || !ascii::is_digit(text.front())) return std::nullopt;
  const int radix = text.starts_with("0x") ? 16 : text.front() == '0' ? 8 : 10;
  if (radix == 16) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, radix);
  if (end != text.data() + text.size()) return std::nullopt;
  return error == std::errc::result_out_of_range ? UINT64_MAX : number;
}

bool ends_in_number(std::string_view domain) {
  const std::string_view last = domain.substr(domain.rfind('.') + 1);
  return !last.empty() && (std::all_of(last.begin(), last.end(), ascii::is_digit) || ipv4_number(last));
}

// The last of up to four numbers fills all the bytes that are left.
std::optional<std::uint32_t> parse_ipv4(std::string_view rest) {
  std::uint64_t address = 0;
  for (int bits_left = 32; bits_left > 0; bits_left -= 8) {
    const std::optional<std::uint64_t> number = ipv4_number(ascii::take_until(rest, '.'));
    const int bits = rest.empty() ? bits_left : 8;
    if (!number || *number >> bits != 0) break;
    address = address << bits | *number;
    if (rest.empty()) return static_cast<std::uint32_t>(address);
  }
  return std::nullopt;
}

// `domain` is in canonical bytes. One that ends in a number has to be an IPv4 address.
std::string_view domain_or_ipv4(std::string_view domain, std::string& storage) {
  const std::string_view bare = domain.substr(0, domain.size() - (domain.ends_with('.') ? 1 : 0));
  if (!ends_in_number(bare)) return domain;
  const std::optional<std::uint32_t> address = parse_ipv4(bare);
  if (!address) return {};
  std::array<char, 16> text{};
  char* end = text.data();
  for (int shift = 24; shift >= 0; shift -= 8) {
    end = std::to_chars(end, end + 3, *address >> shift & 0xFF).ptr;
    *end++ = '.';
  }
  return storage.assign(text.data(), end - 1);
}

// inet_ntop is no use for this: it writes some addresses with a dotted tail, and URLs never do.
void write_ipv6(const in6_addr& address, std::string& out) {
  std::array<unsigned, 8> pieces{};
  std::size_t gap_start = 0;
  std::size_t gap_length = 0;
  for (std::size_t i = 0, zeros = 0; i < pieces.size(); ++i) {
    pieces[i] = address.s6_addr[2 * i] * 256U + address.s6_addr[2 * i + 1];
    zeros = pieces[i] == 0 ? zeros + 1 : 0;
    if (zeros > 1 && zeros > gap_length) {
      gap_length = zeros;
      gap_start = i + 1 - zeros;
    }
  }
  out = "[";
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (gap_length > 0 && i == gap_start) {
      out += i == 0 ? "::" : ":";
      i += gap_length - 1;
      continue;
    }
    std::array<char, 4> digits{};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), pieces[i], 16).ptr);
    if (i + 1 < pieces.size()) out += ':';
  }
  out += ']';
}

std::string_view canonical_ipv6(std::string_view bracketed, std::string& storage) {
  if (!bracketed.ends_with(']') || bracketed.find('\0') != std::string_view::npos) return {};
  storage = bracketed.substr(1, bracketed.size() - 2);
  in6_addr address{};
  if (inet_pton(AF_INET6, storage.c_str(), &address) != 1) return {};
  write_ipv6(address, storage);
  return storage;
}

std::unique_ptr<const icu::IDNA> open_uts46() {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<const icu::IDNA> uts46(icu::IDNA::createUTS46Instance(
      UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII, status));
  if (U_FAILURE(status))
    throw std::runtime_error(std::string("ICU has no IDNA data: ") + u_errorName(status));
  return uts46;
}

// "Domain to ASCII" (section 3.3). Empty on failure.
std::string domain_to_ascii(const std::string& domain) {
  if (is_ascii(domain)) return ascii::lower(domain);
  // Normalising and Punycode take quadratic time, and no name that fits the DNS needs more bytes.
  constexpr std::size_t longest = 1024;
  if (domain.size() > longest) return {};
  // ICU always checks these; the standard sets CheckHyphens and VerifyDnsLength to false.
  constexpr std::uint32_t tolerated = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                                      UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                                      UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
  static const std::unique_ptr<const icu::IDNA> uts46 = open_uts46();
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  icu::IDNAInfo info;
  UErrorCode status = U_ZERO_ERROR;
  uts46->nameToASCII_UTF8(domain, sink, info, status);
  if (U_FAILURE(status) || (info.getErrors() & ~tolerated) != 0) return {};
  return result;
}

}  // namespace

std::string_view canonical_host(std::string_view input, std::string& storage) {
  if (domain_bytes.span(input) == input.size()) return domain_or_ipv4(input, storage);
  if (input.starts_with('[')) return canonical_ipv6(input, storage);

  storage.clear();
  for (const char c : domain_to_ascii(percent::decode(input))) {
    if (domain_bytes.has(c)) {
      storage += c;
    } else if (domain_bytes_to_escape.has(c)) {
      percent::append_escape(c, storage);
    } else {
      return {};
    }
  }
  return domain_or_ipv4(storage, storage);
}

}  // namespace seine

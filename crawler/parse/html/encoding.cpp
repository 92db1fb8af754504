#include "crawler/parse/html/encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/unistr.h>

#include <stdexcept>
#include <unordered_map>

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine::html {
namespace {

using Family = Encoding::Family;

// Section 4.2. ICU's own aliases will not do: on the web "latin1" means windows-1252, "euc-kr" means
// windows-949, and so on.
constexpr Encoding encodings[] = {
    {"utf-8 utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8", Family::utf8},
    {"utf-16le utf-16 csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff", Family::utf16},
    {"utf-16be unicodefffe", Family::utf16},
    {"windows-1252 cp1252 x-cp1252 ascii us-ascii ansi_x3.4-1968 iso-8859-1 iso8859-1 iso88591 iso_8859-1 "
     "iso_8859-1:1987 iso-ir-100 latin1 l1 csisolatin1 cp819 ibm819 x-user-defined"},
    {"windows-1250 cp1250 x-cp1250"},
    {"windows-1251 cp1251 x-cp1251"},
    {"windows-1253 cp1253 x-cp1253"},
    {"windows-1254 cp1254 x-cp1254 iso-8859-9 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 iso-ir-148 "
     "latin5 l5 csisolatin5"},
    {"windows-1255 cp1255 x-cp1255"},
    {"windows-1256 cp1256 x-cp1256"},
    {"windows-1257 cp1257 x-cp1257"},
    {"windows-1258 cp1258 x-cp1258"},
    {"windows-874 dos-874 iso-8859-11 iso8859-11 iso885911 tis-620"},
    {"iso-8859-2 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2"},
    {"iso-8859-3 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3"},
    {"iso-8859-4 iso8859-4 iso88594 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4"},
    {"iso-8859-5 iso8859-5 iso88595 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic"},
    {"iso-8859-6 iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987 iso-ir-127 arabic csisolatinarabic asmo-708 "
     "ecma-114 iso-8859-6-e iso-8859-6-i csiso88596e csiso88596i"},
    {"iso-8859-7 iso8859-7 iso88597 iso_8859-7 iso_8859-7:1987 iso-ir-126 greek greek8 csisolatingreek "
     "ecma-118 elot_928 sun_eu_greek"},
    {"iso-8859-8 iso8859-8 iso88598 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew visual "
     "logical iso-8859-8-e iso-8859-8-i csiso88598e csiso88598i"},
    {"iso-8859-10 iso8859-10 iso885910 iso-ir-157 latin6 l6 csisolatin6"},
    {"iso-8859-13 iso8859-13 iso885913"},
    {"iso-8859-14 iso8859-14 iso885914"},
    // ICU ships no ISO-8859-16, and this is the nearest that it has.
    {"iso-8859-15 iso8859-15 iso885915 iso_8859-15 l9 csisolatin9 iso-8859-16"},
    {"ibm866 866 cp866 csibm866"},
    {"koi8-r koi8_r koi8 koi cskoi8r"},
    {"koi8-u koi8-ru"},
    {"macintosh mac csmacintosh x-mac-roman"},
    {"x-mac-cyrillic x-mac-ukrainian"},
    {"gbk x-gbk gb2312 gb_2312 gb_2312-80 csgb2312 chinese iso-ir-58 csiso58gb231280", Family::legacy,
     "gb18030", "windows-936"},
    {"gb18030"},
    {"big5 big5-hkscs cn-big5 csbig5 x-x-big5", Family::legacy, "Big5-HKSCS", "windows-950"},
    {"euc-jp x-euc-jp cseucpkdfmtjapanese"},
    {"shift_jis shift-jis sjis x-sjis csshiftjis ms932 ms_kanji windows-31j", Family::legacy, "windows-31j"},
    {"euc-kr cseuckr windows-949 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 csksc56011987 "
     "iso-ir-149",
     Family::legacy, "windows-949"},
    {"iso-2022-jp csiso2022jp", Family::iso_2022_jp},
    {"replacement hz-gb-2312 iso-2022-cn iso-2022-cn-ext iso-2022-kr csiso2022kr", Family::replacement,
     "UTF-8"},
};

// A character that the encoding lacks is sent as "&#N;", escaped.
void write_as_reference(const void*, UConverterFromUnicodeArgs* arguments, const UChar*, std::int32_t,
                        UChar32 code, UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;  // ICU also calls on a reset and on closing
  *status = U_ZERO_ERROR;
  const auto reference = icu::UnicodeString::fromUTF8("%26%23" + std::to_string(code) + "%3B");
  const UChar* start = reference.getBuffer();
  ucnv_cbFromUWriteUChars(arguments, &start, start + reference.length(), 0, status);
}

std::shared_ptr<UConverter> open_converter(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  if (UConverter* converter = ucnv_open(std::string(name).c_str(), &status)) return {converter, ucnv_close};
  throw std::runtime_error("ICU cannot convert " + std::string(name) + ": " + u_errorName(status));
}

}  // namespace

const Encoding* find_encoding(std::string_view label) {
  static const auto by_label = [] {
    std::unordered_map<std::string_view, const Encoding*> map;
    for (const Encoding& encoding : encodings) {
      for (std::string_view rest = encoding.labels; !rest.empty();)
        map[ascii::take_until(rest, ' ')] = &encoding;
    }
    return map;
  }();
  const auto found = by_label.find(ascii::lower(ascii::trim(label)));
  return found == by_label.end() ? nullptr : found->second;
}

void append_code_point(char32_t code, std::string& utf8) {
  if (code == 0 || code > 0x10FFFF || U_IS_SURROGATE(code)) code = 0xFFFD;
  std::array<std::uint8_t, U8_MAX_LENGTH> bytes{};
  std::size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, code);
  utf8.append(bytes.begin(), bytes.begin() + length);
}

std::string Transcoder::decode(std::string_view bytes) {
  if (!decoder_) decoder_ = open_converter(encoding_.decoder);
  UErrorCode status = U_ZERO_ERROR;
  std::string text;
  icu::UnicodeString(bytes.data(), static_cast<std::int32_t>(bytes.size()), decoder_.get(), status)
      .toUTF8String(text);
  return text;
}

void Transcoder::encode_query(std::string& url) {
  if (encoding_.family != Family::legacy && encoding_.family != Family::iso_2022_jp) return;
  const std::size_t end = std::min(url.find('#'), url.size());
  const std::size_t start = std::min(url.find('?'), end);
  const std::string_view query = std::string_view(url).substr(start, end - start);
  if (is_ascii(query)) return;

  UErrorCode status = U_ZERO_ERROR;
  if (!encoder_) {
    encoder_ = open_converter(encoding_.encoder);
    ucnv_setFromUCallBack(encoder_.get(), write_as_reference, nullptr, nullptr, nullptr, &status);
  }
  const auto text = icu::UnicodeString::fromUTF8(query);
  std::string bytes(text.extract(nullptr, 0, encoder_.get(), status), '\0');
  status = U_ZERO_ERROR;
  text.extract(bytes.data(), static_cast<std::int32_t>(bytes.size()), encoder_.get(), status);

  std::string escaped;
  for (const char byte : bytes) {
    if ((byte & 0x80) != 0 || byte == '#') {  // "#" may be half of a character in ISO-2022-JP
      percent::append_escape(byte, escaped);
    } else {
      escaped += byte;
    }
  }
  url.replace(start, end - start, escaped);
}

}  // namespace seine::html

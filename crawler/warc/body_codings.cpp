#include "crawler/warc/body_codings.hpp"

#include <algorithm>
#include <array>

#include "base/ascii.hpp"
#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/coding/inflater.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/parse/media_type.hpp"

namespace seine {
namespace {

constexpr std::string_view decoded_field = "X-Crawler-Decoded";

void add_known(std::string_view names, std::string& codings) {
  while (!names.empty()) {
    const std::string_view name = ascii::trim(ascii::take_until(names, ','));
    if (is_coded(name)) codings.append(codings.empty() ? "" : ", ").append(ascii::lower(name));
  }
}

bool has_gzip_inside(std::string_view body) {
  if (!is_gzip(body)) return false;
  std::string start;
  Inflater(Inflater::Format::gzip).inflate(body, 3, start);
  return start == "\x1F\x8B\x08";
}

// A file that is meant to be in gzip's format stays so, whatever type its server gives it.
bool is_meant_as_text(std::string_view url, std::string_view type) {
  const std::string name = ascii::lower(url);
  constexpr std::array<std::string_view, 3> endings = {".gz", ".tgz", ".svgz"};
  const bool packed = std::ranges::any_of(endings, [&](std::string_view ending) {
    return name.ends_with(ending) || std::string_view(name).substr(0, name.find('?')).ends_with(ending);
  });
  return format_of(type) == Format::html || (!packed && is_text(type));
}

}  // namespace

std::string codings_of(std::string_view url, std::string_view head, std::string_view body) {
  std::string content, transfer, type;
  bool decoded = false;
  for (const std::string& line : last_head(head)) {
    const auto [name, value] = split_field(line);
    if (ascii::same(name, "Content-Encoding")) {
      add_known(value, content);
    } else if (ascii::same(name, "Transfer-Encoding") || ascii::same(name, "X-Crawler-Transfer-Encoding")) {
      add_known(value, transfer);
    } else if (ascii::same(name, "Content-Type")) {
      type = value;
    }
    decoded |= name == decoded_field;
  }
  if (!decoded) add_known(transfer, content);
  if ((content == "gzip" || content == "x-gzip") && is_meant_as_text(url, media_type_of(type)) &&
      has_gzip_inside(body))
    content += ", gzip";
  return content;
}

std::optional<DecodedReply> decode_for_replay(std::string_view head, std::string_view codings,
                                              std::string_view body, std::size_t limit) {
  if (codings.empty() || body.empty()) return {};
  if ((codings == "gzip" || codings == "deflate") && ascii::same(field_of(head, "Content-Encoding"), codings))
    return {};
  DecodedReply reply;
  if (decode_body(codings, body, limit, reply.body) != DecodeResult::whole) return {};
  for (const std::string& line : last_head(head)) {
    const bool untrue = ascii::same(split_field(line).name, "Content-Encoding");
    reply.head.append(untrue ? "X-Crawler-" : "").append(line).append("\r\n");
  }
  reply.head.append(decoded_field).append(": ").append(codings).append("\r\n\r\n");
  return reply;
}

}  // namespace seine

#include "crawler/warc/page_label.hpp"

#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/warc/stored_page.hpp"
#include "crawler/warc/warc_record.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

std::string title_in(std::string_view bytes, std::string_view content_type) {
  return html::title_of(html::decode_page_text(bytes, content_type).text, html::is_xml(content_type));
}

}  // namespace

PageLabel read_label(const std::filesystem::path& folder, ArchiveLocation location) {
  constexpr std::size_t bytes_to_most_titles = 4 << 10;
  constexpr std::size_t bytes_to_any_title = 2 << 20;
  const std::optional<WarcRecord> start = peek_record(folder, location, bytes_to_most_titles);
  if (!start) return {};
  PageLabel label{.digest = start->field("WARC-Payload-Digest")};
  const std::string& head = start->block;
  const std::string content_type = field_of(head, "Content-Type");
  const bool has_dom = !start->field(dom_distance_field).empty();
  if (!has_dom && format_of(media_type_of(content_type)) != Format::html) return label;
  if (!has_dom && field_of(head, "Content-Encoding").empty())
    label.title = title_in(start->body_start, content_type);
  // The rest of the page may name or show its encoding.
  if (!label.title.empty() && is_ascii(label.title)) return label;
  try {
    StoredPage page = read_page(folder, location);
    if (page.is_dom) label.digest = page.digest;
    decode_page(page, bytes_to_any_title);
    label.title = title_in(std::string_view(page.body).substr(0, bytes_to_any_title), page.content_type);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a label is not worth an error
  }
  return label;
}

}  // namespace seine

#include "crawler/parse/sitemap/sitemap.hpp"

#include <memory>
#include <optional>
#include <string>

#include "base/utf8_stream.hpp"
#include "crawler/parse/coding/inflater.hpp"
#include "crawler/parse/sitemap/sitemap_reader.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

using ascii::npos;
// The form of a sitemap is told from its first piece.
constexpr std::size_t piece_bytes = 256 << 10;

// The bytes of a sitemap, inflated if need be, up to the limit.
class PieceReader {
 public:
  explicit PieceReader(std::string_view bytes) : rest_(bytes) {
    if (is_gzip(bytes)) inflater_.emplace(Inflater::Format::gzip);
  }

  // Empty at the end. Valid until the next call.
  std::string_view next() {
    if (ending_) return {};
    const std::string_view piece = inflater_ ? inflate() : slice();
    total_ += piece.size();
    static_assert(max_sitemap_bytes % piece_bytes == 0);
    if (total_ <= max_sitemap_bytes) return piece;
    ending_ = SitemapResult::too_large;
    return {};
  }
  SitemapResult ending() const { return ending_.value_or(SitemapResult::whole); }

 private:
  std::string_view slice() {
    const std::string_view piece = rest_.substr(0, piece_bytes);
    rest_.remove_prefix(piece.size());
    return piece;
  }
  std::string_view inflate() {
    inflated_.clear();
    const Inflater::Stop stop = inflater_->inflate(rest_, piece_bytes, inflated_);
    if (stop != Inflater::Stop::out_of_room) {
      ending_ = stop == Inflater::Stop::ended ? SitemapResult::whole : SitemapResult::damaged;
    }
    return inflated_;
  }

  std::string_view rest_;
  std::optional<Inflater> inflater_;
  std::string inflated_;
  std::size_t total_ = 0;
  std::optional<SitemapResult> ending_;
};

// One absolute URL a line. Other lines are passed over.
class TextReader : public SitemapReader {
 public:
  explicit TextReader(SitemapFindings& findings) : findings_(findings) {}

  std::size_t read(std::string_view text) override {
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    std::string_view rest = text;
    for (auto end = rest.begin(); (end = std::find_if(rest.begin(), rest.end(), ends_line)) != rest.end();) {
      read_line({rest.begin(), end});
      inside_long_line_ = false;
      rest = {end + 1, rest.end()};
    }
    if (rest.size() <= max_sitemap_link_bytes) return text.size() - rest.size();
    read_line(rest);
    inside_long_line_ = true;
    return text.size();
  }

  void finish(std::string_view rest) override {
    read_line(rest);
    if (findings_.empty()) findings_.note(SitemapResult::not_a_sitemap);
  }

 private:
  void read_line(std::string_view line) {
    if (!inside_long_line_ && is_absolute_link(ascii::trim(line))) findings_.add(line, LinkKind::page);
  }

  SitemapFindings& findings_;
  bool inside_long_line_ = false;
};

// The encoding that an XML declaration names. One that can be read as ASCII is wrong to name UTF-16.
std::string declared_encoding(std::string_view start) {
  start = ascii::trim(start).substr(0, 256);
  if (!start.starts_with("<?xml")) return {};
  start = start.substr(0, start.find('>'));
  const std::size_t quote = start.find_first_of("\"'", start.find("encoding"));
  if (quote == npos) return {};
  const std::string_view rest = start.substr(quote + 1);
  const std::string_view label = rest.substr(0, rest.find(start[quote]));
  const bool wrong = digits_and_letters.with("-_").span(label) < label.size() ||
                     ascii::starts_with(label, "utf") || ascii::same(label, "us-ascii");
  return std::string(wrong ? "" : label);
}

// No URL holds "</", and nearly every page does.
bool is_markup(std::string_view text) {
  return ascii::trim(text).starts_with('<') || text.find("</") != npos;
}

}  // namespace

SitemapResult find_sitemap_links(std::string_view bytes, LinkList& out, MetAs met_as) {
  out.clear();
  SitemapFindings findings(out);
  PieceReader pieces(bytes);
  std::string_view piece = pieces.next();
  Utf8Stream to_utf8(declared_encoding(piece));
  std::string text;
  to_utf8.append(piece, text);

  std::string_view start = text;
  std::unique_ptr<SitemapReader> reader = open_xml_sitemap(start, findings);
  const bool announced = met_as == MetAs::sitemap;
  const bool may_be_list = announced || (met_as == MetAs::seed && is_absolute_link(ascii::trim(start)));
  if (!reader && (!may_be_list || is_markup(start))) return SitemapResult::not_a_sitemap;
  if (!reader) reader = std::make_unique<TextReader>(findings);
  text.erase(0, text.size() - start.size());

  while (!piece.empty()) {
    text.erase(0, reader->read(text));
    if (findings.past_a_limit()) return findings.finish();
    piece = pieces.next();
    to_utf8.append(piece, text);
  }
  findings.note(pieces.ending());
  if (pieces.ending() == SitemapResult::whole) reader->finish(text);
  const SitemapResult result = findings.finish();
  return result == SitemapResult::damaged && findings.is_feed && met_as == MetAs::link ? SitemapResult::whole
                                                                                       : result;
}

}  // namespace seine

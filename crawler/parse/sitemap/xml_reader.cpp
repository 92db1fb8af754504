// Gets as much as can be had through Expat, from XML that is often not well-formed.
#include <expat.h>
#include <unicode/utf8.h>

#include <array>
#include <cstdlib>
#include <exception>
#include <new>

#include "crawler/parse/sitemap/xml_entries.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

using ascii::npos;
// After this many faults that XmlRepair does not cover, the rest of a file is given up.
constexpr std::size_t max_restarts = 1000;

// All that one parser may ever allocate. This one limit bounds nesting, the number of distinct names and the
// length of a tag or comment. Expat's allocator takes no context, so the count belongs to the thread.
constexpr std::size_t max_parser_bytes = 8 << 20;
thread_local std::size_t parser_bytes_left = 0;

void* reallocate(void* block, std::size_t size) {
  if (size > parser_bytes_left) return nullptr;
  parser_bytes_left -= size;
  return std::realloc(block, size);
}

constexpr XML_Memory_Handling_Suite bounded_allocator = {
    [](std::size_t size) { return reallocate(nullptr, size); }, reallocate, std::free};

constexpr auto may_need_repair = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] =
        c >= 0x80 || c == '&' || c == '!' || c == ']' || (c < ' ' && c != '\t' && c != '\n' && c != '\r');
  }
  return table;
}();

// The length of the UTF-8 character that `text` begins with, or 0.
std::size_t character_length(std::string_view text) {
  std::size_t length = 0;
  UChar32 c = 0;
  U8_NEXT(text.data(), length, text.size(), c);  // NOLINT(bugprone-*): ICU's macro
  return c < 0 ? 0 : length;
}

// Repairs the faults that templates put into XML text, each of which would stop a conforming parser:
// a bare "&" is escaped, a control character becomes a space, and a byte that is not UTF-8 becomes the
// percent escape under which a server would know it.
class XmlRepair {
 public:
  // With `keep_entities`, "&name;" is left for the parser to refuse; otherwise it is taken as plain text.
  explicit XmlRepair(bool keep_entities) : keep_entities_(keep_entities) {}

  // Pieces are best cut in front of a "<", where no character, reference or delimiter is split.
  void append(std::string_view piece, std::string& out) {
    while (true) {
      const auto odd = std::find_if(piece.begin(), piece.end(),
                                    [](char c) { return may_need_repair[static_cast<std::uint8_t>(c)]; });
      out.append(piece.begin(), odd);
      piece = {odd, piece.end()};
      if (piece.empty()) return;

      const char c = piece.front();
      const std::size_t length = character_length(piece);
      if (length == 0) {
        percent::append_escape(c, out);
      } else if (length == 1 && c < ' ') {
        out += ' ';
      } else if (c == '&' && !in_cdata_ && !begins_reference(piece)) {
        out += "&amp;";
      } else {
        if (piece.starts_with("![CDATA[") && out.ends_with('<')) in_cdata_ = true;
        if (piece.starts_with("]]>")) in_cdata_ = false;
        out += piece.substr(0, length);
      }
      piece.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }

 private:
  bool begins_reference(std::string_view text) const {
    constexpr std::size_t longest_name = 32;
    static constexpr ByteSet name_bytes = digits_and_letters.with("#_-.");
    const std::string_view after = text.substr(1, longest_name);
    const std::string_view name = after.substr(0, name_bytes.span(after));
    if (!after.substr(name.size()).starts_with(';')) return false;
    return keep_entities_ || name.starts_with('#') || name == "amp" || name == "lt" || name == "gt" ||
           name == "quot" || name == "apos";
  }

  bool keep_entities_;
  bool in_cdata_ = false;
};

// The name in the tag that `text` begins with. Empty for an end tag.
std::string_view tag_name(std::string_view text) {
  const std::string_view name = text.substr(1, 64);
  return name.substr(0, name.find_first_of(" \t\r\n/<>"));
}

// Expat never sees what stands before the root element, so it knows no entity that it could expand.
// Where it stops at a fault, a new parser takes over at the next entry.
class XmlReader : public SitemapReader {
 public:
  XmlReader(XmlForm form, std::string_view root, bool declares_entities, SitemapFindings& findings)
      : form_(form), root_(root), findings_(findings), repair_(declares_entities), entries_(form, findings) {
    start_parser();
  }

  std::size_t read(std::string_view text) override {
    const std::size_t last_tag = text.rfind('<');
    if (last_tag != npos && text.size() - last_tag <= 2 * max_sitemap_link_bytes)
      text = text.substr(0, last_tag);
    parse(text, /*last=*/false);
    return text.size();
  }

  void finish(std::string_view rest) override { parse(rest, /*last=*/true); }

 private:
  void parse(std::string_view piece, bool last) {
    repaired_.clear();
    repair_.append(piece, repaired_);
    std::string_view text = repaired_;
    while (parser_ || resume(text)) {
      const XML_Index start = parsed_;
      if (feed(text, last)) return;
      if (XML_GetErrorCode(parser_.get()) == XML_ERROR_NO_MEMORY)
        return findings_.note(SitemapResult::too_large);
      // What follows the root element is no damage: caches sign their work there.
      if (!entries_.root_ended()) findings_.note(SitemapResult::damaged);
      const XML_Index fault = std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()) - start, 1);
      text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(fault)));
      parser_.reset();
    }
  }

  // Skips to the next entry, and starts a parser for it.
  bool resume(std::string_view& text) {
    std::size_t tag = text.find('<');
    while (tag != npos && !is_entry(form_, tag_name(text.substr(tag)))) tag = text.find('<', tag + 1);
    if (tag == npos) return false;
    if (++restarts_ > max_restarts) {
      findings_.note(SitemapResult::damaged);
      return false;
    }
    text.remove_prefix(tag);
    start_parser();
    feed("<" + root_ + ">", /*last=*/false);
    return true;
  }

  void start_parser() {
    parser_bytes_left = max_parser_bytes;
    parser_.reset(XML_ParserCreate_MM("UTF-8", &bounded_allocator, nullptr));
    if (!parser_) throw std::bad_alloc();
    parsed_ = 0;
    entries_.restart();
    XML_SetUserData(parser_.get(), this);
    XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** attributes) {
      handle(self, [&](XmlEntries& entries) { entries.open(name, attributes); });
    });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
      handle(self, [&](XmlEntries& entries) { entries.text(std::string_view(text, length)); });
    });
    XML_SetEndElementHandler(parser_.get(), [](void* self, const char*) {
      handle(self, [](XmlEntries& entries) { entries.close(); });
    });
  }

  // No exception may pass through Expat's C frames.
  template <typename Action>
  static void handle(void* self, Action action) {
    auto& reader = *static_cast<XmlReader*>(self);
    try {
      if (!reader.failure_) action(reader.entries_);
    } catch (...) {
      reader.failure_ = std::current_exception();
    }
  }

  bool feed(std::string_view text, bool last) {
    parsed_ += static_cast<XML_Index>(text.size());
    const XML_Status status = XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), last);
    if (failure_) std::rethrow_exception(failure_);
    return status == XML_STATUS_OK;
  }

  XmlForm form_;
  std::string root_;
  SitemapFindings& findings_;
  XmlRepair repair_;
  XmlEntries entries_;
  std::string repaired_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{nullptr, XML_ParserFree};
  XML_Index parsed_ = 0;
  std::size_t restarts_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<SitemapReader> open_xml_sitemap(std::string_view& text, SitemapFindings& findings) {
  bool declares_entities = false;
  for (std::size_t at = text.find('<'); at != npos; at = text.find('<', at)) {
    const std::string_view tag = text.substr(at++);
    const std::string_view name = tag_name(tag);
    if (tag.starts_with("<!--")) {
      at = text.find("-->", at);
    } else if (name == "!ENTITY") {
      declares_entities = true;
      findings.note(SitemapResult::damaged);
    } else if (ascii::same(name, "html") || ascii::same(name, "body") ||
               ascii::starts_with(tag, "<!doctype html")) {
      break;
    } else if (const std::optional<XmlForm> form = form_of_root(name)) {
      findings.is_feed = form == XmlForm::rss || form == XmlForm::atom;
      text = tag;
      return std::make_unique<XmlReader>(*form, name, declares_entities, findings);
    }
  }
  return nullptr;
}

}  // namespace seine

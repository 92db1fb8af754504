#include "app/export/offline_copy.hpp"

#include "app/export/page_charset.hpp"
#include "base/ascii.hpp"
#include "crawler/parse/html/located_links.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

std::string relative_url(const std::filesystem::path& from_file, const std::filesystem::path& to_file) {
  return percent::encode(to_file.lexically_relative(from_file.parent_path()).string(), [](char c) {
    return ascii::is_letter(c) || ascii::is_digit(c) || std::string_view("/.-_~@=+").find(c) != ascii::npos;
  });
}

// They have done their work. Without their server, they would replace it with an error.
void disable_scripts_of_dom(StoredPage& page) {
  if (page.is_dom)
    html::insert_into_head(R"(<meta http-equiv="Content-Security-Policy" content="script-src 'none'"/>)",
                           page.body);
}

}  // namespace

OfflineCopy::OfflineCopy(const std::string& folder, bool keeps_links, const UrlRecords& records,
                         ArchivedPages& pages, ArchivedPages::Choose is_chosen)
    : folder_("--pages", folder),
      keeps_links_(keeps_links),
      records_(records),
      pages_(pages),
      is_chosen_(std::move(is_chosen)) {}

// A browser takes a file's type from its name.
std::string_view OfflineCopy::extension_for(const UrlRecord& url) const {
  const Format format = format_of(type_of_page(url));
  if (format == Format::html) return ".html";
  if (keeps_links_ || (format != Format::css && format != Format::svg)) return "";
  return format == Format::css ? ".css" : ".svg";
}

std::string OfflineCopy::add(Key key, const UrlRecord& url) {
  std::string file;
  if (std::optional<ArchivedPage> page = pages_.read(key, url, highest_max_body)) {
    if (!page->is_whole) pages_.console().warn(url.url + " is stored only in part");
    disable_scripts_of_dom(page->stored);
    keep_charset(page->stored.content_type, page->stored.body);
    file = folder_.add(UrlView(url.url), extension_for(url), page->stored.body);
  }
  if (!keeps_links_ && file != page_path(UrlView(url.url), extension_for(url))) exceptions_[key] = file;
  return file;
}

std::filesystem::path OfflineCopy::file_of(Key key, const UrlRecord& url) const {
  if (const auto found = exceptions_.find(key); found != exceptions_.end()) return found->second;
  return is_chosen_(key, url) ? page_path(UrlView(url.url), extension_for(url)) : "";
}

void OfflineCopy::rewrite_links() {
  if (keeps_links_) return;
  const auto has_links = [this](Key key, const UrlRecord& url) {
    return !extension_for(url).empty() && !file_of(key, url).empty();
  };
  pages_.for_each("Rewriting links", has_links, [this](ArchivedPage& page) {
    disable_scripts_of_dom(page.stored);
    if (page.stored.body.size() < max_scanned_bytes) rewrite(page);
    return nullptr;
  });
}

void OfflineCopy::rewrite(const ArchivedPage& page) const {
  const std::filesystem::path own_file = file_of(page.key, page.record);
  boost::unordered_flat_map<std::string, std::string> targets;
  const html::LinkedDocument document(page.stored.body, page.stored.content_type, UrlView(page.record.url),
                                      page.keeps_routes);
  const std::string text = html::with_links_replaced(document, [&](const html::LocatedLink& link) {
    std::optional<std::string> with;
    if (link.url.empty() || (link.written.starts_with('#') && link.url == page.record.url)) return with;
    const auto [known, is_new] = targets.try_emplace(link.url, link.url);
    if (is_new) {
      const RedirectChain chain = records_.follow(link.url, UrlRecords::Refresh::ignored);
      const std::filesystem::path file = chain.end ? file_of(chain.passed.back(), *chain.end) : "";
      if (!file.empty()) known->second = relative_url(own_file, file);
    }
    if (std::string url = known->second + std::string(link.fragment()); url != link.written)
      with = std::move(url);
    return with;
  });
  if (text == document.decoded.text) return;
  const bool needs_mark = !is_ascii(text) && !declares_utf8(page.stored.content_type, text);
  folder_.replace(own_file, needs_mark ? "\xEF\xBB\xBF" + text : text);
}

}  // namespace seine

#include "app/check/site_folder.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

// No name under .invalid exists: RFC 6761, section 6.4.
constexpr std::string_view unnamed_base = "http://site.invalid/";

std::string_view without_www(std::string_view host) { return host.substr(host.starts_with("www.") ? 4 : 0); }

// Only the types that may hold links matter, and those that a browser insists on.
std::string type_of_file(const fs::path& path) {
  const std::string extension = ascii::lower(path.extension().string());
  if (extension == ".html" || extension == ".htm") return "text/html";
  if (extension == ".xhtml") return "application/xhtml+xml";
  if (extension == ".css") return "text/css";
  if (extension == ".js" || extension == ".mjs") return "text/javascript";
  if (extension == ".wasm") return "application/wasm";
  if (extension == ".svg") return "image/svg+xml";
  return extension == ".xml" ? "application/xml" : "application/octet-stream";
}

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

class FolderFetcher final : public Fetcher {
 public:
  FolderFetcher(const SiteFolder& site, std::unique_ptr<Fetcher> network, Done done, std::uint64_t max_body)
      : site_(site), network_(std::move(network)), done_(std::move(done)), max_body_(max_body) {}

  void fetch(std::shared_ptr<Visit> visit) override {
    const bool is_excluded = site_.is_excluded(visit->lease.url);
    if (!is_excluded && !site_.answers_for(UrlView(visit->lease.url)))
      return network_->fetch(std::move(visit));
    Response& response = visit->response;
    response.start = std::chrono::system_clock::now();
    if (visit->lease.kind == LeaseKind::robots) {
      name_sitemap(response);
    } else if (is_excluded) {
      response.outcome.fault = Fault::excluded;
    } else {
      answer(UrlView(visit->lease.url), visit->lease.kind, response);
    }
    Outcome& outcome = response.outcome;
    outcome.type = response.content_type;
    outcome.bytes = response.body.bytes().size();
    response.head = fmt::format("HTTP/1.1 {} \r\nContent-Type: {}\r\n\r\n", outcome.status, outcome.type);
    done_(std::move(visit));
  }

 private:
  // The directory's own robots.txt is for the day that it is published.
  void name_sitemap(Response& response) const {
    const std::string url = site_.base() + "sitemap.xml";
    response.outcome.status = 200;
    response.content_type = "text/plain";
    if (is_file(site_.path_of(UrlView(url)).value_or(""))) response.body = Body("Sitemap: " + url);
  }

  void answer(UrlView url, LeaseKind kind, Response& response) const {
    const std::optional<fs::path> path = site_.path_of(url);
    std::error_code missing;
    if (!path) {
      response.outcome.fault = Fault::excluded;
    } else if (is_file(*path)) {
      read_file(*path, kind, response);
    } else if (fs::is_directory(*path, missing)) {
      response.outcome.status = 301;
      response.location = std::string(url.origin()).append(url.path()) + '/';
    } else {
      response.outcome.status = 404;
    }
  }

  void read_file(const fs::path& path, LeaseKind kind, Response& response) const {
    std::ifstream file(path, std::ios::binary);
    response.outcome.status = file ? 200 : 403;
    response.content_type = type_of_file(path);
    const bool may_hold_links =
        !response.content_type.starts_with("application/") || response.content_type.ends_with("xml");
    if (!file || (!may_hold_links && kind != LeaseKind::resource)) return;
    std::error_code gone;
    const std::uint64_t size = fs::file_size(path, gone);
    std::string bytes(gone ? 0 : std::min(size, max_body_), '\0');
    bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())).gcount());
    if (size > max_body_) response.outcome.fault = Fault::too_large;
    response.body = Body(std::move(bytes));
  }

  const SiteFolder& site_;
  std::unique_ptr<Fetcher> network_;
  Done done_;
  std::uint64_t max_body_;
};

}  // namespace

SiteFolder::SiteFolder(fs::path root, const std::string& base, const std::vector<std::string>& excludes)
    : root_(std::move(root)), excludes_(excludes) {
  const UrlView unnamed(unnamed_base);
  const auto url =
      canonical_url(base.empty() ? "/" : base, base.empty() || base.starts_with('/') ? &unnamed : nullptr);
  if (!url || url->find('?') != std::string::npos)
    refuse_flag("--base", base, "the URL of a directory, such as https://example.org/docs/ or /docs/");
  base_ = url->ends_with('/') ? *url : *url + '/';
}

std::vector<std::string> SiteFolder::page_urls() const {
  std::vector<std::string> urls;
  for (fs::recursive_directory_iterator entry(root_), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name == ".git" || name == "node_modules") entry.disable_recursion_pending();
    if (!type_of_file(name).starts_with("text/html") && !name.ends_with(".xhtml")) continue;
    if (!is_file(entry->path())) continue;
    const auto is_plain = [](char c) { return c > ' ' && std::string_view("%?#\\").find(c) == ascii::npos; };
    std::string& url = urls.emplace_back(
        base_ + percent::encode(entry->path().lexically_relative(root_).string(), is_plain));
    if (name == "index.html") url.resize(url.size() - name.size());
  }
  if (urls.empty()) throw UsageError(printable(root_.string()) + " has no HTML files");
  std::ranges::sort(urls);
  return urls;
}

bool SiteFolder::answers_for(UrlView url) const {
  return without_www(url.authority()) == without_www(UrlView(base_).authority());
}

std::optional<fs::path> SiteFolder::path_of(UrlView url) const {
  const std::string_view prefix = UrlView(base_).path();
  if (!answers_for(url) || !(std::string(url.path()) + '/').starts_with(prefix)) return {};
  const std::string rest = percent::decode(url.path().substr(std::min(prefix.size(), url.path().size())));
  const fs::path relative = fs::path(rest).relative_path().lexically_normal();
  if (rest.find('\0') != std::string::npos || (!relative.empty() && *relative.begin() == "..")) return {};
  const fs::path path = (root_ / relative).lexically_normal();
  // As the usual hosts of static sites do, it takes "about" for "about.html".
  const bool is_folder = url.path().ends_with('/');
  for (const fs::path& file :
       {is_folder ? path / "index.html" : path, is_folder ? path / "index.htm" : fs::path(path) += ".html"}) {
    if (is_file(file)) return file.lexically_normal();
  }
  return is_folder ? (path / "index.html").lexically_normal() : path;
}

std::string SiteFolder::name_of(const std::string& url) const {
  const auto path = url.empty() ? std::nullopt : path_of(UrlView(url));
  return path ? printable(path->string()) : url;
}

std::unique_ptr<Fetcher> SiteFolder::fetcher(std::unique_ptr<Fetcher> network, Fetcher::Done done,
                                             std::uint64_t max_body) const {
  return std::make_unique<FolderFetcher>(*this, std::move(network), std::move(done), max_body);
}

}  // namespace seine

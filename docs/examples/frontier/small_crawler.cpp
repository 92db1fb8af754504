// small_crawler DIR DELAY_MS URL...
//
// Prints the status of each page on the URLs' hosts. Stop it at any time: the same command resumes.
// It is for sites of your own, since it does not read robots.txt.
#include <curl/curl.h>

#include <iostream>
#include <seine/frontier.hpp>
#include <thread>

namespace {

using seine::Frontier;

// A real crawler has an HTML parser in this place.
std::vector<Frontier::Url> links_in(const std::string& page) {
  const std::string opening = "<a href=\"";
  std::vector<Frontier::Url> links;
  for (auto at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    links.emplace_back(page.substr(at, page.find('"', at) - at));
  }
  return links;
}

std::size_t append(char* bytes, std::size_t, std::size_t count, void* page) {
  static_cast<std::string*>(page)->append(bytes, count);
  return count;
}

Frontier::Result fetch(CURL* curl, const Frontier::Lease& lease) {
  std::string page;
  curl_easy_setopt(curl, CURLOPT_URL, lease.url.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &page);

  Frontier::Result result;
  result.token = lease.token;
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    result.detail = curl_easy_strerror(code);
    return result;
  }
  long status = 0;
  const char* location = nullptr;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
  result.status = static_cast<int>(status);
  if (location != nullptr) result.location = location;
  if (status == 200) result.links = links_in(page);
  return result;
}

void crawl(Frontier& frontier) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  for (auto next = frontier.lease(5); !next.finished; next = frontier.lease(5)) {
    std::vector<Frontier::Result> results;
    for (const Frontier::Lease& lease : next.leases) {
      results.push_back(fetch(curl.get(), lease));
      std::cout << results.back().status << ' ' << lease.url << '\n' << std::flush;
    }
    frontier.complete(results);
    std::this_thread::sleep_for(next.wait);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: small_crawler DIR DELAY_MS URL...");
  Frontier::Options options;
  options.delay = Frontier::Duration(std::stoi(argv[2]));
  Frontier frontier(argv[1], options);
  frontier.offer({argv + 3, argv + argc});
  crawl(frontier);
  const Frontier::Stats stats = frontier.stats();
  std::cerr << stats.fetched << " fetched, " << stats.failed << " failed\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

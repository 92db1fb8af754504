#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

class CookieStore;
class DiskBudget;

// Header lines that only one host may see, and that are never written down.
struct Credentials {
  std::string host;         // with its port, unless that is the default
  bool https_only = false;  // they were given for an https URL
  std::vector<std::string> headers;
};

// Each is empty, or a proxy as libcurl takes it.
struct Proxies {
  std::string http;
  std::string https;
  std::string exceptions;  // as in the no_proxy variable
};

struct FetchOptions {
  std::string user_agent = "seine";
  std::vector<std::string> headers;  // "Name: value", for every host; each replaces a default of that name
  std::vector<Credentials> credentials;
  // Header lines that only the seeds' hosts may see, and that are never written down.
  std::vector<std::string> seed_headers;
  std::function<bool(UrlView)> has_seed_at;  // needed with those; called from any thread

  bool cookies = true;
  std::vector<std::string> cookie_lines;  // of a file in Netscape's format
  CookieStore* cookie_store = nullptr;    // without one, the cookies of idle sites are lost

  Proxies proxies;
  std::string ca_file;
  std::string dns_servers;                                    // "address:port,..."; empty for the system's
  std::map<std::string, std::vector<std::string>> addresses;  // by "name:port" or "*:port", in place of DNS
  bool allow_private = false;

  Duration timeout = std::chrono::seconds(120);  // of a whole transfer
  std::uint64_t max_body = 32 << 20;             // as sent, and also once decoded
  std::vector<std::string> types;           // "text/css" or "image/*"; empty for all. HTML is always wanted.
  bool keep_all_bodies = true;              // otherwise only those that may hold links
  std::filesystem::path body_folder = ".";  // where large bodies wait
  DiskBudget* disk = nullptr;               // of that folder and the archive; null for no limit
};

}  // namespace seine

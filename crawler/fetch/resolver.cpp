#include "crawler/fetch/resolver.hpp"

#include <ares.h>
#include <netdb.h>

#include <algorithm>
#include <stdexcept>

#include "crawler/fetch/ip_address.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t cached_names = 100'000;
constexpr std::chrono::seconds shortest_ttl = 60s;
constexpr std::chrono::seconds longest_ttl = 1h;
constexpr std::size_t most_per_family = 2;  // each dead one costs a connect time-out

std::string key_of(UrlView url) { return std::string(url.name()) + ':' + std::to_string(url.port()); }

bool is_under(std::string_view name, std::string_view top_level) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return name.substr(name.rfind('.') + 1) == top_level;
}

// The addresses of a name that needs no DNS (RFC 6761, section 6.3).
std::vector<std::string> evident_addresses(std::string_view name) {
  if (is_under(name, "localhost")) return {"127.0.0.1", "::1"};
  if (!is_address(name)) return {};
  return {std::string(name.starts_with('[') ? name.substr(1, name.size() - 2) : name)};
}

// IPv4 first, since many machines have no working IPv6. Sorted, so that a rotating answer gives the
// same choice and keeps its connections.
std::vector<std::string> addresses_in(const ares_addrinfo& answer, std::chrono::seconds& ttl) {
  std::vector<std::string> all;
  for (const int family : {AF_INET, AF_INET6}) {
    std::vector<std::string> found;
    for (const ares_addrinfo_node* node = answer.nodes; node != nullptr; node = node->ai_next) {
      std::array<char, INET6_ADDRSTRLEN> text{};
      if (node->ai_family == family && getnameinfo(node->ai_addr, node->ai_addrlen, text.data(), text.size(),
                                                   nullptr, 0, NI_NUMERICHOST) == 0) {
        found.emplace_back(text.data());
        ttl = std::clamp(std::chrono::seconds(node->ai_ttl), shortest_ttl, ttl);
      }
    }
    std::sort(found.begin(), found.end());
    found.resize(std::min(found.size(), most_per_family));
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

}  // namespace

struct Resolver::Query {
  Resolver* resolver;
  std::string key;
  bool may_be_private;
  std::function<void(Answer)> done;
};

bool Resolver::takes_servers(const std::string& list) {
  ares_channeldata* channel = nullptr;
  ares_options defaults{};
  if (ares_init_options(&channel, &defaults, 0) != ARES_SUCCESS)
    throw std::runtime_error("cannot set up DNS");
  const std::unique_ptr<ares_channeldata, decltype(&ares_destroy)> owned(channel, ares_destroy);
  return ares_set_servers_ports_csv(channel, list.c_str()) == ARES_SUCCESS;
}

Resolver::Resolver(EventLoop& loop, const FetchOptions& options)
    : loop_(loop),
      options_(options),
      timer_(loop, [this] { process(ARES_SOCKET_BAD, ARES_SOCKET_BAD); }),
      cache_(cached_names) {
  ares_options settings{};
  settings.timeout = 3000;
  settings.tries = 2;
  settings.sock_state_cb_data = this;
  settings.sock_state_cb = [](void* data, ares_socket_t socket, int read, int write) {
    auto* self = static_cast<Resolver*>(data);
    self->loop_.watch(socket, {read != 0, write != 0}, [self, socket](EventLoop::Readiness ready) {
      self->process(ready.read ? socket : ARES_SOCKET_BAD, ready.write ? socket : ARES_SOCKET_BAD);
    });
  };
  const int status =
      ares_init_options(&channel_, &settings, ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB);
  if (status != ARES_SUCCESS)
    throw std::runtime_error(std::string("cannot set up DNS: ") + ares_strerror(status));
  if (!options.dns_servers.empty() &&
      ares_set_servers_ports_csv(channel_, options.dns_servers.c_str()) != ARES_SUCCESS) {
    ares_destroy(channel_);
    throw std::invalid_argument('"' + options.dns_servers + "\" is not a list of DNS servers' addresses");
  }
}

Resolver::~Resolver() { ares_destroy(channel_); }

void Resolver::resolve(UrlView url, bool may_be_private, std::function<void(Answer)> done) {
  std::string key = key_of(url);
  const std::vector<std::string>* given = given_addresses(url);
  may_be_private |= given != nullptr;  // the user chose the address

  if (const Entry& cached = cache_[key]; cached.expires > std::chrono::steady_clock::now()) {
    done(choose(cached, may_be_private));
  } else if (const auto known = given != nullptr ? *given : evident_addresses(url.name()); !known.empty()) {
    done(choose(remember(key, known, longest_ttl), may_be_private));
  } else if (is_under(url.name(), "invalid") || is_under(url.name(), "onion")) {  // RFC 6761, RFC 7686
    done({.fault = Fault::no_such_host, .detail = "the name is not in the DNS"});
  } else {
    look_up(std::make_unique<Query>(Query{this, std::move(key), may_be_private, std::move(done)}),
            std::string(url.name()));
  }
}

Resolver::Answer Resolver::check_name(UrlView url, bool may_be_private) {
  const std::vector<std::string> evident = evident_addresses(url.name());
  if (evident.empty()) return {std::string(url.name())};
  return choose({{{evident.front(), IpAddress::parse(evident.front()).value().is_public()}}}, may_be_private);
}

bool Resolver::rule_out(UrlView url, const std::string& address) {
  Entry& entry = cache_[key_of(url)];
  const auto dead = std::find_if(entry.addresses.begin(), entry.addresses.end(),
                                 [&](const Address& other) { return other.text == address; });
  if (dead == entry.addresses.end()) return !entry.addresses.empty();
  const bool was_public = dead->is_public;
  std::erase_if(entry.addresses, [&](const Address& other) {
    return other.text == address || (was_public && !other.is_public);
  });
  // The entry must outlast the tries, or they would start over for ever.
  entry.expires = std::chrono::steady_clock::now() + (entry.addresses.empty() ? 0s : shortest_ttl);
  return !entry.addresses.empty();
}

const std::vector<std::string>* Resolver::given_addresses(UrlView url) const {
  if (options_.addresses.empty()) return nullptr;
  auto found = options_.addresses.find(key_of(url));
  if (found == options_.addresses.end()) found = options_.addresses.find("*:" + std::to_string(url.port()));
  return found == options_.addresses.end() ? nullptr : &found->second;
}

void Resolver::look_up(std::unique_ptr<Query> query, const std::string& name) {
  ares_addrinfo_hints hints{};
  hints.ai_flags = ARES_AI_NOSORT;
  hints.ai_socktype = SOCK_STREAM;
  const auto answered = [](void* data, int status, int, ares_addrinfo* answer) {
    const std::unique_ptr<Query> asked(static_cast<Query*>(data));
    const std::unique_ptr<ares_addrinfo, decltype(&ares_freeaddrinfo)> owned(answer, ares_freeaddrinfo);
    if (status != ARES_EDESTRUCTION) asked->resolver->finish(*asked, status, answer);
  };
  ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, answered, query.release());
  process(ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

void Resolver::finish(const Query& query, int status, const ares_addrinfo* found) {
  std::chrono::seconds ttl = longest_ttl;
  const auto addresses = status == ARES_SUCCESS ? addresses_in(*found, ttl) : std::vector<std::string>();
  Answer answer;
  if (!addresses.empty()) {
    answer = choose(remember(query.key, addresses, ttl), query.may_be_private);
  } else if (status == ARES_SUCCESS || status == ARES_ENOTFOUND || status == ARES_ENODATA ||
             status == ARES_EBADNAME) {
    answer = {.fault = Fault::no_such_host, .detail = "the name is not in the DNS"};
  } else {
    answer = {.fault = Fault::dns,
              .detail = std::string("the name cannot be looked up: ") + ares_strerror(status)};
  }
  // Not from inside c-ares: the handler may throw.
  loop_.post([done = query.done, answer] { done(answer); });
}

Resolver::Entry& Resolver::remember(const std::string& key, const std::vector<std::string>& addresses,
                                    std::chrono::seconds ttl) {
  Entry& entry = cache_[key] = {{}, std::chrono::steady_clock::now() + ttl};
  for (const std::string& text : addresses) {
    const auto address = IpAddress::parse(text);
    entry.addresses.push_back({text, address && address->is_public()});
  }
  return entry;
}

Resolver::Answer Resolver::choose(const Entry& entry, bool may_be_private) {
  for (const Address& address : entry.addresses) {
    if (may_be_private || address.is_public) return {address.text};
  }
  return {.fault = Fault::private_address,
          .detail = entry.addresses.front().text + " is not a public address"};
}

void Resolver::process(int readable, int writable) {
  ares_process_fd(channel_, readable, writable);
  timeval wait{};
  if (ares_timeout(channel_, nullptr, &wait) != nullptr) {
    timer_.at_most(std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec) + 1ms);
  }
}

}  // namespace seine

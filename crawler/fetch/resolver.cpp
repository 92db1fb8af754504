#include "crawler/fetch/resolver.hpp"

#include <ares.h>
#include <netdb.h>

#include <algorithm>
#include <stdexcept>

#include "base/ip_address.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t cached_names = 100'000;
constexpr std::chrono::seconds shortest_ttl = 60s;
constexpr std::chrono::seconds longest_ttl = 1h;
constexpr std::size_t most_per_family = 2;  // each dead one costs a connect time-out

std::string key_of(UrlView url) { return std::string(url.name()) + ':' + std::to_string(url.port()); }

// A trusted host's name may stand for another machine than the same name on a page.
std::string cache_key(UrlView url, bool trusted) { return key_of(url) + (trusted ? "!" : ""); }

bool is_under(std::string_view name, std::string_view domain) {
  if (name.ends_with('.')) name.remove_suffix(1);
  if (!name.ends_with(domain)) return false;
  name.remove_suffix(domain.size());
  return name.empty() || name.ends_with('.');
}

// The addresses of a name that needs no DNS (RFC 6761, section 6.3).
std::vector<std::string> literal_addresses(std::string_view name) {
  if (is_under(name, "localhost")) return {"127.0.0.1", "::1"};
  if (!is_address(name)) return {};
  return {std::string(name.starts_with('[') ? name.substr(1, name.size() - 2) : name)};
}

// No public site has a name of one label, or one under these (RFC 6762, appendix G; RFC 8375).
bool is_local_name(std::string_view name) {
  constexpr std::array<std::string_view, 9> local = {
      "local", "localdomain", "intranet", "internal", "private", "corp", "home", "lan", "home.arpa"};
  return name.find('.') >= name.size() - 1 ||
         std::ranges::any_of(local, [&](std::string_view top) { return is_under(name, top); });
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

Outcome failure_of(int status) {
  switch (status) {
    case ARES_SUCCESS:
    case ARES_ENOTFOUND:
    case ARES_ENODATA:
    case ARES_EBADNAME:
      return {.fault = Fault::no_such_host, .detail = "the name is not in the DNS"};
    case ARES_ESERVFAIL:
      return {.fault = Fault::dns, .detail = "the DNS server answers SERVFAIL", .may_be_remote = true};
    case ARES_EREFUSED:
      return {.fault = Fault::dns, .detail = "the DNS server answers REFUSED"};
    default:
      return {.fault = Fault::dns,
              .detail = std::string("the name cannot be looked up: ") + ares_strerror(status)};
  }
}

// Null if `servers` is no list of addresses. Without any, it asks the system's.
std::shared_ptr<ares_channeldata> new_channel(ares_options settings, int given, const std::string& servers) {
  ares_channeldata* made = nullptr;
  if (const int status = ares_init_options(&made, &settings, given); status != ARES_SUCCESS)
    throw std::runtime_error(std::string("cannot set up DNS: ") + ares_strerror(status));
  std::shared_ptr<ares_channeldata> channel(made, ares_destroy);
  if (!servers.empty() && ares_set_servers_ports_csv(made, servers.c_str()) != ARES_SUCCESS) return nullptr;
  return channel;
}

}  // namespace

struct Resolver::Query {
  Resolver* resolver;
  std::string name;
  std::string key;
  bool may_be_private;
  std::function<void(Outcome)> done;
  Lookup lookup;
};

bool Resolver::takes_servers(const std::string& list) { return new_channel({}, 0, list) != nullptr; }

Resolver::Resolver(EventLoop& loop, const FetchOptions& options)
    : loop_(loop),
      options_(options),
      timer_(loop,
             [this] {
               for (const Channel& made : channels_) {
                 if (made.handle) process(made.handle.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
               }
             }),
      cache_(cached_names) {
  channel(Lookup::exact);
}

ares_channeldata* Resolver::channel(Lookup lookup) {
  Channel& place = channels_.at(static_cast<std::size_t>(lookup));
  if (place.handle) return place.handle.get();
  place.resolver = this;
  ares_options settings{};
  int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
  settings.timeout = 3000;
  settings.tries = 2;
  settings.sock_state_cb_data = &place;
  settings.sock_state_cb = [](void* data, ares_socket_t socket, int read, int write) {
    const auto* own = static_cast<Channel*>(data);
    own->resolver->loop_.watch(socket, {read != 0, write != 0}, [own, socket](EventLoop::Readiness ready) {
      own->resolver->process(own->handle.get(), ready.read ? socket : ARES_SOCKET_BAD,
                             ready.write ? socket : ARES_SOCKET_BAD);
    });
  };
  if (lookup != Lookup::with_search_list) {
    // ares_getaddrinfo of version 1.18 searches in spite of the flag, so the list is empty too.
    given |= ARES_OPT_FLAGS | ARES_OPT_DOMAINS;
    settings.flags =
        ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES | (lookup == Lookup::diagnosis ? ARES_FLAG_NOCHECKRESP : 0);
  }
  place.handle = new_channel(settings, given, options_.dns_servers);
  if (!place.handle)
    throw std::invalid_argument('"' + options_.dns_servers + "\" is not a list of DNS servers' addresses");
  return place.handle.get();
}

void Resolver::resolve(UrlView url, bool trusted, std::function<void(Outcome)> done) {
  std::string key = cache_key(url, trusted);
  const std::vector<std::string>* given = given_addresses(url);
  const bool may_be_private = trusted || options_.allow_private || given != nullptr;  // the user chose it

  if (const Entry& cached = cache_[key]; cached.expires > std::chrono::steady_clock::now()) {
    done(choose(cached, may_be_private));
  } else if (const auto known = given != nullptr ? *given : literal_addresses(url.name()); !known.empty()) {
    done(choose(remember(key, known, longest_ttl), may_be_private));
  } else if (is_under(url.name(), "invalid") || is_under(url.name(), "onion")) {  // RFC 6761, RFC 7686
    done(failure_of(ARES_ENOTFOUND));
  } else {
    // The system's search list belongs with the system's servers.
    look_up({this, std::string(url.name()), std::move(key), may_be_private, std::move(done),
             trusted && options_.dns_servers.empty() ? Lookup::with_search_list : Lookup::exact});
  }
}

Outcome Resolver::check_name(UrlView url, bool trusted) const {
  const std::vector<std::string> literal = literal_addresses(url.name());
  const bool may_be_private = trusted || options_.allow_private;
  if (!literal.empty())
    return choose({{{literal.front(), IpAddress::parse(literal.front()).value().is_public()}}},
                  may_be_private);
  if (may_be_private || !is_local_name(url.name())) return {.address = std::string(url.name())};
  return {.fault = Fault::private_address, .detail = std::string(url.name()) + " is not a public name"};
}

bool Resolver::mark_unreachable(UrlView url, bool trusted, Outcome& outcome) {
  Entry& entry = cache_[cache_key(url, trusted)];
  // That one address has no route says nothing of our network if another had one.
  if (!entry.failure || (entry.failure->fault == Fault::no_route && outcome.fault != Fault::no_route))
    entry.failure = std::make_unique<Outcome>(outcome);
  if (const auto dead = std::ranges::find(entry.addresses, outcome.address, &Address::text);
      dead != entry.addresses.end()) {
    const bool was_public = dead->is_public;
    std::erase_if(entry.addresses, [&](const Address& other) {
      return other.text == outcome.address || (was_public && !other.is_public);
    });
    // The entry must outlast the tries, or they would start over for ever.
    entry.expires = std::chrono::steady_clock::now() + (entry.addresses.empty() ? 0s : shortest_ttl);
  }
  if (!entry.addresses.empty()) return true;
  outcome = *entry.failure;
  // Many machines that are online have no IPv6.
  outcome.may_be_remote = outcome.address.find(':') != std::string::npos;
  return false;
}

const std::vector<std::string>* Resolver::given_addresses(UrlView url) const {
  if (options_.addresses.empty()) return nullptr;
  auto found = options_.addresses.find(key_of(url));
  if (found == options_.addresses.end()) found = options_.addresses.find("*:" + std::to_string(url.port()));
  return found == options_.addresses.end() ? nullptr : &found->second;
}

void Resolver::look_up(Query query) {
  ares_addrinfo_hints hints{};
  hints.ai_flags = ARES_AI_NOSORT;
  hints.ai_socktype = SOCK_STREAM;
  // Of two queries, c-ares would report the one that ends last.
  if (query.lookup == Lookup::diagnosis) hints.ai_family = AF_INET;
  const auto answered = [](void* data, int status, int, ares_addrinfo* answer) {
    const std::unique_ptr<Query> asked(static_cast<Query*>(data));
    const std::unique_ptr<ares_addrinfo, decltype(&ares_freeaddrinfo)> owned(answer, ares_freeaddrinfo);
    if (status != ARES_EDESTRUCTION) asked->resolver->finish(*asked, status, answer);
  };
  ares_channeldata* handle = channel(query.lookup);
  const std::string name = query.name;
  ares_getaddrinfo(handle, name.c_str(), nullptr, &hints, answered, new Query(std::move(query)));
  process(handle, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

// What follows is posted, since it may throw, and this runs inside c-ares.
void Resolver::finish(Query& query, int status, const ares_addrinfo* found) {
  if (query.lookup == Lookup::diagnosis) {
    if (status != ARES_ESERVFAIL && status != ARES_EREFUSED) status = ARES_ECONNREFUSED;
  } else if (status == ARES_ECONNREFUSED) {
    query.lookup = Lookup::diagnosis;
    return loop_.post([this, query] { look_up(query); });
  }
  std::chrono::seconds ttl = longest_ttl;
  const auto addresses = status == ARES_SUCCESS ? addresses_in(*found, ttl) : std::vector<std::string>();
  const Outcome answer = addresses.empty()
                             ? failure_of(status)
                             : choose(remember(query.key, addresses, ttl), query.may_be_private);
  loop_.post([done = std::move(query.done), answer] { done(answer); });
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

Outcome Resolver::choose(const Entry& entry, bool may_be_private) {
  for (const Address& address : entry.addresses) {
    if (may_be_private || address.is_public) return {.address = address.text};
  }
  return {.fault = Fault::private_address,
          .detail = entry.addresses.front().text + " is not a public address"};
}

void Resolver::process(ares_channeldata* handle, int readable, int writable) {
  ares_process_fd(handle, readable, writable);
  timeval wait{};
  if (ares_timeout(handle, nullptr, &wait) != nullptr)
    timer_.at_most(std::chrono::seconds(wait.tv_sec) + std::chrono::microseconds(wait.tv_usec) + 1ms);
}

}  // namespace seine

#include "base/ip_address.hpp"

#include <string>

#include "tests/support/catch.hpp"

using seine::IpAddress;

namespace {

bool is_public(const std::string& text) { return IpAddress::parse(text).value().is_public(); }

}  // namespace

TEST_CASE("each special IPv4 range is closed from its first address to its last, and no further") {
  struct Range {
    const char *before, *first, *last, *after;
  };
  for (const Range& range : {
           Range{nullptr, "0.0.0.0", "0.255.255.255", "1.0.0.0"},
           Range{"9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0"},
           Range{"100.63.255.255", "100.64.0.0", "100.127.255.255", "100.128.0.0"},
           Range{"126.255.255.255", "127.0.0.0", "127.255.255.255", "128.0.0.0"},
           Range{"169.253.255.255", "169.254.0.0", "169.254.255.255", "169.255.0.0"},
           Range{"172.15.255.255", "172.16.0.0", "172.31.255.255", "172.32.0.0"},
           Range{"191.255.255.255", "192.0.0.0", "192.0.0.255", "192.0.1.0"},
           Range{"192.0.1.255", "192.0.2.0", "192.0.2.255", "192.0.3.0"},
           Range{"192.88.98.255", "192.88.99.0", "192.88.99.255", "192.88.100.0"},
           Range{"192.167.255.255", "192.168.0.0", "192.168.255.255", "192.169.0.0"},
           Range{"198.17.255.255", "198.18.0.0", "198.19.255.255", "198.20.0.0"},
           Range{"198.51.99.255", "198.51.100.0", "198.51.100.255", "198.51.101.0"},
           Range{"203.0.112.255", "203.0.113.0", "203.0.113.255", "203.0.114.0"},
           Range{"223.255.255.255", "224.0.0.0", "255.255.255.255", nullptr},
       }) {
    // Plain, IPv4-mapped, and through NAT64.
    for (const std::string prefix : {"", "::ffff:", "64:ff9b::"}) {
      CAPTURE(prefix, range.first);
      CHECK_FALSE(is_public(prefix + range.first));
      CHECK_FALSE(is_public(prefix + range.last));
      if (range.before != nullptr) CHECK(is_public(prefix + range.before));
      if (range.after != nullptr) CHECK(is_public(prefix + range.after));
    }
  }
}

TEST_CASE("of IPv6, only global unicast is public") {
  for (const char* text : {"::",
                           "::1",
                           "[::1]",
                           "::1.0.0.1",
                           "::ffff:0:1.0.0.1",
                           "64:ff9b:1::1",
                           "100::1",
                           "1fff:ffff::",
                           "2001::1",
                           "2001:1ff:ffff::",
                           "2001:db8::1",
                           "2002:7f00:1::",
                           "2002:c0a8:101::1",
                           "3fff:fff::",
                           "4000::",
                           "fc00::",
                           "fdff::1",
                           "fe80::1",
                           "fec0::1",
                           "ff02::1"}) {
    CAPTURE(text);
    CHECK_FALSE(is_public(text));
  }
  for (const char* text :
       {"2000::", "2001:200::", "2001:db9::", "2002:100:1::", "[2A00::1]", "3fff:1000::"}) {
    CAPTURE(text);
    CHECK(is_public(text));
  }
}

TEST_CASE("what is no address is not parsed") {
  for (const char* text :
       {"", "[]", "localhost", "1.2.3", "1.2.3.256", "1.2.3.4:80", "fe80::1%eth0", "[::1"}) {
    CAPTURE(text);
    CHECK_FALSE(IpAddress::parse(text).has_value());
  }
}

TEST_CASE("a block holds the addresses that share its leading bits") {
  const IpAddress address = IpAddress::parse("192.0.2.130").value();
  for (const char* block : {"192.0.2.130", "192.0.2.130/32", "192.0.2.128/25", "0.0.0.0/0"}) {
    CAPTURE(block);
    CHECK(address.is_in(block));
  }
  for (const char* block : {"192.0.2.131", "192.0.2.0/25", "192.0.2.130/33", "192.0.2.0/x", "2000::/3", ""}) {
    CAPTURE(block);
    CHECK_FALSE(address.is_in(block));
  }
}

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace seine {

// The parts of a URL that is already canonical. It borrows the text, and checks nothing.
class UrlView {
 public:
  explicit UrlView(std::string_view canonical)
      : text_(canonical),
        authority_(canonical[4] == 's' ? 8 : 7),
        path_(canonical.find('/', authority_)),
        route_(std::min(canonical.find('#', path_), canonical.size())) {}

  std::string_view text() const { return text_; }
  bool secure() const { return authority_ == 8; }
  // "https://example.org:8443"
  std::string_view origin() const { return text_.substr(0, path_); }
  // "example.org:8443". This is what seine calls a host: a port counts unless it is the default.
  std::string_view authority() const { return text_.substr(authority_, path_ - authority_); }
  // "example.org", "192.0.2.1" or "[2001:db8::1]"
  std::string_view name() const { return name_of(authority()); }
  std::uint16_t port() const;
  // "/path?query"
  std::string_view target() const { return text_.substr(path_, route_ - path_); }
  std::string_view path() const { return target().substr(0, target().find('?')); }
  // Without its "?".
  std::string_view query() const {
    const std::size_t mark = target().find('?');
    return mark == std::string_view::npos ? std::string_view() : target().substr(mark + 1);
  }
  // "#/page", see route.hpp. Empty for most URLs.
  std::string_view route() const { return text_.substr(route_); }
  std::string_view without_route() const { return text_.substr(0, route_); }
  // For what tells pages apart, and makes no request: the route then counts as more path and query.
  UrlView with_route_in_target() const {
    UrlView whole = *this;
    whole.route_ = text_.size();
    return whole;
  }

  static std::string_view name_of(std::string_view authority) {
    return authority.back() == ']' ? authority : authority.substr(0, authority.rfind(':'));
  }

 private:
  std::string_view text_;
  std::size_t authority_;
  std::size_t path_;
  std::size_t route_;
};

}  // namespace seine

#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace seine {

// Turns text that arrives in pieces into UTF-8, without its byte order mark.
// Text that is UTF-8 already is copied unchecked.
class Utf8Stream {
 public:
  // The byte order mark of the first piece decides the encoding; without one, `label`, if ICU knows it.
  explicit Utf8Stream(std::string label = {}) : label_(std::move(label)) {}
  Utf8Stream(const Utf8Stream&) = delete;
  Utf8Stream& operator=(const Utf8Stream&) = delete;

  void append(std::string_view piece, std::string& out);

 private:
  struct Close {
    void operator()(UConverter* converter) const;
  };
  void start(std::string_view& piece);

  std::string label_;
  bool started_ = false;
  std::unique_ptr<UConverter, Close> from_, to_;
  std::array<char16_t, 1024> pivot_{};
  char16_t* pivot_read_ = pivot_.data();
  char16_t* pivot_write_ = pivot_.data();
};

}  // namespace seine

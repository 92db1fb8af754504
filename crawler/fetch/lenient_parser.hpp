#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace seine {

// Whether libcurl would refuse a reply that starts so, by its whole lines. A wrong length does not count,
// since that reply ends only if it is asked for again with "Connection: close".
bool needs_lenient_parser(std::string_view start);

// Reads an HTTP/1 reply that libcurl refuses and browsers show: one with a header line that has no colon, a
// Content-Length that is no number, an unknown transfer coding or an unknown version.
// It holds at most one head in memory.
class LenientParser {
 public:
  // Returns whether to go on.
  using Sink = std::function<bool(std::string_view)>;
  enum class Result { more, done, stopped, malformed };

  // `head` takes each line of each head, with its end. `body` takes the body without its chunking.
  LenientParser(std::size_t longest_head, Sink head, Sink body)
      : longest_head_(longest_head), head_sink_(std::move(head)), body_sink_(std::move(body)) {}

  // Until the result is another than `more`.
  Result feed(std::string_view bytes);
  // Whether the reply is whole if the connection closes now.
  bool may_end() const { return state_ == State::until_close; }

 private:
  enum class State { head, sized, until_close, chunk_size, chunk, chunk_end };

  Result take_head_line();
  Result take_chunk_line();

  std::size_t longest_head_;
  Sink head_sink_;
  Sink body_sink_;
  State state_ = State::head;
  std::string line_;
  std::string head_;
  std::uint64_t left_ = 0;  // of the body or chunk
};

}  // namespace seine

#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace seine {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

// Undoes DEFLATE a piece at a time, so that the caller decides how much is ever in memory.
class Inflater {
 public:
  enum class Format {
    gzip,         // RFC 1952: members that follow each other in one input are one stream
    gzip_member,  // ends with the first member
    zlib,         // RFC 1950
    raw,          // RFC 1951
  };
  enum class Stop { ended, out_of_room, out_of_input, damaged };

  explicit Inflater(Format format);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Takes bytes from the front of `input`, and appends at most `room` to `out`.
  Stop inflate(std::string_view& input, std::size_t room, std::string& out);

 private:
  Format format_;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace seine

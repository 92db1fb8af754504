#include "crawler/parse/coding/inflater.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>
#include <new>

namespace seine {

Inflater::Inflater(Format format) : format_(format), stream_(std::make_unique<z_stream>()) {
  const int window = format == Format::raw ? -MAX_WBITS : format == Format::zlib ? MAX_WBITS : MAX_WBITS + 16;
  if (inflateInit2(stream_.get(), window) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

Inflater::Stop Inflater::inflate(std::string_view& input, std::size_t room, std::string& out) {
  std::array<char, 64 << 10> piece;
  while (true) {
    const std::size_t offered = std::min<std::size_t>(input.size(), std::numeric_limits<uInt>::max());
    const std::size_t wanted = std::min(room, piece.size());
    stream_->next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_->avail_in = static_cast<uInt>(offered);
    stream_->next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_->avail_out = static_cast<uInt>(wanted);
    const int status = ::inflate(stream_.get(), Z_NO_FLUSH);
    const std::size_t made = wanted - stream_->avail_out;
    input.remove_prefix(offered - stream_->avail_in);
    out.append(piece.data(), made);
    room -= made;

    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_STREAM_END) {
      if (format_ != Format::gzip || !is_gzip(input)) return Stop::ended;
      inflateReset(stream_.get());
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      return Stop::damaged;
    } else if (room == 0) {
      return Stop::out_of_room;
    } else if (made < wanted && input.empty()) {
      return Stop::out_of_input;
    }
  }
}

}  // namespace seine

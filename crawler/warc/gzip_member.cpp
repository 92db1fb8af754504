#include "crawler/warc/gzip_member.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <stdexcept>

namespace seine {
namespace {

constexpr std::string_view gzip_header{"\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10};
// ISA-L compresses no more in one call, which keeps its lengths within 32 bits and its output in the cache.
constexpr std::size_t most_per_call = 1 << 20;
// For a shorter text, such as a request, making Huffman codes takes four times as long as all the rest.
constexpr std::size_t least_for_own_codes = 1200;

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

// 512 random bytes have about 221 distinct values, and text in any script has far fewer than 200.
bool looks_compressed(std::string_view body) {
  constexpr std::size_t sample_bytes = 512;
  constexpr std::size_t bytes_per_sample = 16 << 10;
  constexpr std::size_t least_distinct = 200;
  if (body.size() < sample_bytes) return false;
  const std::size_t samples = body.size() / bytes_per_sample + 1;
  const std::size_t step = body.size() / samples;
  for (std::size_t i = 0; i < samples; ++i) {
    std::bitset<256> values;
    for (const unsigned char byte : body.substr(i * step + (step - sample_bytes) / 2, sample_bytes))
      values[byte] = true;
    if (values.count() < least_distinct) return false;
  }
  return true;
}

// Every piece ends on a byte boundary and refers to no earlier one, so both kinds can follow each other.
class MemberWriter {
 public:
  explicit MemberWriter(std::string& out) : out_(out) { out_ += gzip_header; }

  void compress(std::string_view bytes, bool is_last) {
    do {
      const std::string_view piece = take(bytes, most_per_call);
      compress_piece(piece, is_last && bytes.empty());
    } while (!bytes.empty());
  }

  // RFC 1951 section 3.2.4
  void store(std::string_view bytes, bool is_last) {
    do {
      const std::string_view piece = take(bytes, UINT16_MAX);
      out_ += is_last && bytes.empty() ? '\1' : '\0';
      append_number(piece.size() | ~piece.size() << 16);
      out_ += piece;
    } while (!bytes.empty());
  }

  void finish() {
    append_number(checksum_);
    append_number(length_);
  }

 private:
  struct Compressor {
    isal_zstream stream;
    std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> tables;
    std::array<std::uint8_t, most_per_call + 1024> output;  // with room for the headers of stored blocks
  };

  std::string_view take(std::string_view& bytes, std::size_t most) {
    const std::string_view piece = bytes.substr(0, most);
    bytes.remove_prefix(piece.size());
    checksum_ = crc32_gzip_refl(checksum_, bytes_of(piece), piece.size());
    length_ += piece.size();
    return piece;
  }

  void compress_piece(std::string_view piece, bool is_last) {
    thread_local const auto compressor = std::make_unique_for_overwrite<Compressor>();
    isal_zstream& stream = compressor->stream;
    isal_deflate_stateless_init(&stream);
    if (piece.size() < least_for_own_codes) {
      isal_deflate_set_hufftables(&stream, nullptr, IGZIP_HUFFTABLE_STATIC);
    } else {
      stream.level = 1;
    }
    stream.level_buf = compressor->tables.data();
    stream.level_buf_size = static_cast<std::uint32_t>(compressor->tables.size());
    stream.flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream.end_of_stream = is_last ? 1 : 0;
    stream.next_in = const_cast<std::uint8_t*>(bytes_of(piece));  // it only reads them
    stream.avail_in = static_cast<std::uint32_t>(piece.size());
    stream.next_out = compressor->output.data();
    stream.avail_out = static_cast<std::uint32_t>(compressor->output.size());
    if (isal_deflate_stateless(&stream) != COMP_OK)
      throw std::runtime_error("ISA-L cannot compress a record");
    out_.append(reinterpret_cast<const char*>(compressor->output.data()), stream.total_out);
  }

  // Its low 32 bits, least significant byte first.
  void append_number(std::uint64_t number) {
    for (int shift = 0; shift < 32; shift += 8) out_ += static_cast<char>(number >> shift);
  }

  std::string& out_;
  std::uint32_t checksum_ = 0;
  std::uint64_t length_ = 0;
};

}  // namespace

void append_gzip_member(std::string& out, std::string start, std::string_view body, std::string_view end) {
  MemberWriter member(out);
  if (looks_compressed(body)) {
    out.reserve(out.size() + start.size() + body.size() + body.size() / 1000 + 100);
    member.compress(start, false);
    member.store(body, false);
    member.store(end, true);
  } else if (body.size() > most_per_call) {
    member.compress(start, false);
    member.compress(body, false);
    member.store(end, true);
  } else {
    start.reserve(start.size() + body.size() + end.size());
    member.compress(start.append(body).append(end), true);
  }
  member.finish();
}

}  // namespace seine

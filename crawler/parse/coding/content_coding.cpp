#include "crawler/parse/coding/content_coding.hpp"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "base/ascii.hpp"
#include "crawler/parse/coding/inflater.hpp"

namespace seine {
namespace {

// Each decoder fills an empty `out`, and gives up once that is longer than `limit`.
using Decoder = DecodeResult (*)(std::string_view bytes, std::size_t limit, std::string& out);

template <typename Handle, typename Free>
auto own(Handle* handle, Free free) {
  if (handle == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Handle, Free>(handle, free);
}

std::uint32_t little_endian(std::string_view four) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(four.data()));
}

DecodeResult copy(std::string_view bytes, std::size_t limit, std::string& out) {
  out = bytes.substr(0, limit + 1);
  return DecodeResult::whole;
}

// Raw DEFLATE and Brotli have no magic number, so a body that is neither shows only by failing to decode.
DecodeResult damaged_unless_text(std::string_view bytes, std::size_t limit, std::string& out) {
  const std::string_view start = bytes.substr(0, 16);
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || ascii::is_space(c); };
  const bool text = start.starts_with("\xEF\xBB\xBF") || std::all_of(start.begin(), start.end(), is_text);
  return text ? copy(bytes, limit, out) : DecodeResult::damaged;
}

// The usual body is one whole member, whose last four bytes give its size. libdeflate is faster than zlib
// on that, but gives nothing of any other body.
bool gunzip_at_once(std::string_view bytes, std::size_t limit, std::string& out) {
  constexpr std::size_t smallest_member = 18;
  constexpr std::size_t best_ratio = 1032;
  if (bytes.size() < smallest_member) return false;
  const std::size_t size = little_endian(bytes.substr(bytes.size() - 4));
  if (size > limit || size > bytes.size() * best_ratio) return false;

  thread_local const auto decompressor = own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  out.resize(size);
  std::size_t used = 0;
  const libdeflate_result result = libdeflate_gzip_decompress_ex(
      decompressor.get(), bytes.data(), bytes.size(), out.data(), size, &used, nullptr);
  if (result == LIBDEFLATE_SUCCESS && used == bytes.size()) return true;
  out.clear();
  return false;
}

// RFC 1950 section 2.2
bool is_zlib(std::string_view bytes) {
  if (bytes.size() < 2) return false;
  const unsigned method = static_cast<std::uint8_t>(bytes[0]);
  return (method & 0x8FU) == 8 && (method << 8U | static_cast<std::uint8_t>(bytes[1])) % 31 == 0;
}

// Servers mix up the three wrappers of DEFLATE, so the bytes choose among them.
DecodeResult decode_deflate(std::string_view bytes, std::size_t limit, std::string& out) {
  using Format = Inflater::Format;
  const Format format = is_gzip(bytes) ? Format::gzip : is_zlib(bytes) ? Format::zlib : Format::raw;
  if (format == Format::gzip && gunzip_at_once(bytes, limit, out)) return DecodeResult::whole;
  std::string_view rest = bytes;
  const Inflater::Stop stop = Inflater(format).inflate(rest, limit + 1, out);
  // Junk may follow a stream that a checksum vouches for.
  if (stop == Inflater::Stop::ended && (format != Format::raw || rest.empty())) return DecodeResult::whole;
  return damaged_unless_text(bytes, limit, out);
}

DecodeResult decode_gzip(std::string_view bytes, std::size_t limit, std::string& out) {
  return is_gzip(bytes) || is_zlib(bytes) ? decode_deflate(bytes, limit, out) : copy(bytes, limit, out);
}

DecodeResult decode_brotli(std::string_view bytes, std::size_t limit, std::string& out) {
  const auto state =
      own(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
  const auto* next = reinterpret_cast<const std::uint8_t*>(bytes.data());
  std::size_t left = bytes.size();
  BrotliDecoderResult status = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
  while (status == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT && out.size() <= limit) {
    std::size_t no_room = 0;
    status = BrotliDecoderDecompressStream(state.get(), &left, &next, &no_room, nullptr, nullptr);
    while (BrotliDecoderHasMoreOutput(state.get()) && out.size() <= limit) {
      std::size_t size = limit + 1 - out.size();
      const std::uint8_t* piece = BrotliDecoderTakeOutput(state.get(), &size);
      out.append(reinterpret_cast<const char*>(piece), size);
    }
  }
  if (status == BROTLI_DECODER_RESULT_SUCCESS && left == 0) return DecodeResult::whole;
  return damaged_unless_text(bytes, limit, out);
}

bool is_zstd(std::string_view bytes) {
  if (bytes.size() < 4) return false;
  const std::uint32_t magic = little_endian(bytes);
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

DecodeResult decode_zstd(std::string_view bytes, std::size_t limit, std::string& out) {
  if (!is_zstd(bytes)) return copy(bytes, limit, out);
  const auto context = own(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 23);  // 8 MiB: RFC 9659 section 3
  std::array<char, 64 << 10> piece;
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  while (out.size() <= limit) {
    ZSTD_outBuffer output{piece.data(), std::min(piece.size(), limit + 1 - out.size()), 0};
    const std::size_t awaited = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(awaited)) break;
    out.append(piece.data(), output.pos);
    if (awaited == 0 && !is_zstd(bytes.substr(input.pos))) return DecodeResult::whole;
    if (input.pos == input.size && output.pos < output.size) break;
  }
  return DecodeResult::damaged;
}

// Takes names from the front of a header until one is known. Null if none is.
Decoder take_decoder(std::string_view& header) {
  while (!header.empty()) {
    const std::string_view name = ascii::trim(ascii::take_until(header, ','));
    if (ascii::same(name, "gzip") || ascii::same(name, "x-gzip")) return decode_gzip;
    if (ascii::same(name, "deflate")) return decode_deflate;
    if (ascii::same(name, "br")) return decode_brotli;
    if (ascii::same(name, "zstd")) return decode_zstd;
  }
  return nullptr;
}

}  // namespace

bool is_coded(std::string_view content_encoding) { return take_decoder(content_encoding) != nullptr; }

DecodeResult decode_body(std::string_view content_encoding, std::string_view bytes, std::size_t limit,
                         std::string& out) {
  out.clear();
  std::vector<Decoder> decoders;
  while (const Decoder decoder = take_decoder(content_encoding)) {
    if (decoders.size() == max_stacked_codings) return DecodeResult::damaged;
    decoders.push_back(decoder);
  }
  if (decoders.empty()) decoders.push_back(copy);

  limit = std::min(limit, out.max_size() / 2);
  DecodeResult result = DecodeResult::whole;
  std::string between;
  for (; !decoders.empty(); decoders.pop_back()) {
    // Coding makes a body that does not compress a little longer.
    const std::size_t room = decoders.size() == 1 ? limit : limit + limit / 64 + 1024;
    result = std::max(result, decoders.back()(bytes, room, out));
    if (out.size() > room) {
      out.resize(room);
      result = DecodeResult::too_large;
    }
    if (decoders.size() > 1) {
      between.swap(out);
      bytes = between;
      out.clear();
    }
  }
  return result;
}

}  // namespace seine

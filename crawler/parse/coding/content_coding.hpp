// Content codings (RFC 9110 section 8.4): gzip, x-gzip, deflate, br and zstd. Any other counts as none.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace seine {

// A body under more codings than this is `damaged`.
constexpr std::size_t max_stacked_codings = 4;

enum class DecodeResult { whole, damaged, too_large };

// Whether a Content-Encoding header names any coding that `decode_body` undoes.
bool is_coded(std::string_view content_encoding);

// Replaces `out` with the decoded body, or with as much of its start as could be decoded: never more
// than `limit` bytes. A body that is plain whatever its header says is taken as plain.
// Time and memory are linear in `bytes` and `limit`, beside a window of at most 16 MiB.
DecodeResult decode_body(std::string_view content_encoding, std::string_view bytes, std::size_t limit,
                         std::string& out);

}  // namespace seine

// The codings that a reply's body really has, and a form of it that readers of archives can undo.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace seine {

// As a list for `decode_body`: the content codings, any transfer codings but chunking, and a second gzip
// around a text that the head does not declare. The head is as it came, or as it is stored.
std::string codings_of(std::string_view url, std::string_view head, std::string_view body);

struct DecodedReply {
  std::string head;  // it has the earlier Content-Encoding under another name, and says what was undone
  std::string body;
};

// Readers of archives undo one content coding, gzip or deflate, and no transfer coding. A reply that needs
// more is given back without any coding, if all of it decodes within the limit.
std::optional<DecodedReply> decode_for_replay(std::string_view head, std::string_view codings,
                                              std::string_view body, std::size_t limit);

}  // namespace seine

// What partitions send each other. The order of `fields` and of the enum is the format: add at the end only.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontier/model/link.hpp"
#include "frontier/model/records.hpp"
#include "storage/codec.hpp"

namespace seine {

struct MessageUrl {
  std::string url;
  std::uint32_t depth = 0;
  LinkKind kind = LinkKind::page;
  TrapState trap_state;
  UrlMetadata metadata;
  bool is_invalid = false;  // a seed that has no canonical form, as it was given
  Time modified;
  double cash = 0;

  void fields(auto& io) { io(url, depth, kind, trap_state, metadata, is_invalid, modified, cash); }
};

struct LinkMessage {
  enum class Kind : std::uint8_t {
    links,  // canonical, and past the rules
    listed_seeds,
    command_line_seeds,
    forgetting,
  };

  Kind kind = Kind::links;
  std::string via;  // the page that has the links
  std::vector<MessageUrl> urls;
  bool from_person = false;  // listed seeds whose source is SeedSource::person

  void fields(auto& io) { io(kind, via, urls, from_person); }
};

// Messages for one partition, each behind its length, so that two such runs join into one.
struct OutgoingMessages {
  std::uint32_t partition = 0;
  std::string messages;

  void fields(auto& io) { io(partition, messages); }
};

// All that one commit sends.
struct MessageBatch {
  std::uint64_t number = 0;
  std::vector<OutgoingMessages> outgoing;

  void fields(auto& io) { io(number, outgoing); }
};

// Gathers messages into a batch.
class MessageBatcher {
 public:
  void add(const std::map<std::uint32_t, LinkMessage>& by_partition) {
    for (const auto& [partition, message] : by_partition) {
      std::string& messages = messages_[partition];
      bytes_ -= messages.size();
      Encoder(messages).framed(message);
      bytes_ += messages.size();
    }
  }
  std::size_t bytes() const { return bytes_; }

  MessageBatch take(std::uint64_t number) {
    MessageBatch batch{number};
    for (auto& [partition, messages] : messages_) batch.outgoing.push_back({partition, std::move(messages)});
    *this = {};
    return batch;
  }

 private:
  std::map<std::uint32_t, std::string> messages_;
  std::size_t bytes_ = 0;
};

inline std::vector<LinkMessage> decode_messages(std::string_view bytes) {
  std::vector<LinkMessage> messages;
  for (Decoder decoder(bytes); decoder.remaining() > 0;) decoder(messages.emplace_back());
  return messages;
}

}  // namespace seine

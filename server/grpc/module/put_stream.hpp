// One stream of PutURLs or PutDiscovered. The call's thread reads, and a second one stores all that has been
// read meanwhile with one sync, and then acknowledges it. While a full batch is waiting nothing is read, so
// HTTP/2's flow control holds back a client that is faster than the disk, or that does not read its acks.
#pragma once

#include <google/protobuf/wire_format_lite.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/grpc/crawl_directory.hpp"
#include "server/grpc/module/messages.hpp"
#include "urlfrontier.grpc.pb.h"

namespace seine {

template <class Reply>
using PutStream = grpc::ServerReaderWriter<Reply, grpc::ByteBuffer>;

// Null if it is sound. An empty URL takes two bytes to send, and hundreds to hold, so they are counted first.
inline const char* parse_put(const grpc::ByteBuffer& buffer, google::protobuf::Message& request) {
  constexpr std::size_t most_fields = 100'001;  // with the ID
  grpc::Slice bytes;
  if (!buffer.TrySingleSlice(&bytes).ok()) buffer.DumpToSingleSlice(&bytes);
  const auto size = static_cast<int>(bytes.size());
  if (bytes.size() > most_fields) {
    google::protobuf::io::CodedInputStream input(bytes.begin(), size);
    for (std::size_t fields = 1; const std::uint32_t tag = input.ReadTag(); ++fields) {
      if (fields > most_fields) return "a batch may have at most 100,000 URLs";
      if (!google::protobuf::internal::WireFormatLite::SkipField(&input, tag)) break;
    }
  }
  return request.ParseFromArray(bytes.begin(), size)
             ? nullptr
             : "a message is malformed, or has text that is not UTF-8";
}

// The messages that were read since the last batch.
class PutBatch {
 public:
  void add(urlfrontier::URLItem& item) {
    const bool known = item.has_known();
    urlfrontier::URLInfo& info =
        known ? *item.mutable_known()->mutable_info() : *item.mutable_discovered()->mutable_info();
    begin_message(item.id().empty() ? info.url() : item.id(), 1);
    ClientUrl& url = add(info);
    url.known = known;
    if (known) url.due = time_of(item.known().refetchable_from_date());
  }

  void add(urlfrontier::DiscoveredBatch& batch) {
    begin_message(batch.id(), batch.items_size());
    for (urlfrontier::URLInfo& info : *batch.mutable_items()) add(info);
  }

  bool empty() const { return messages_.empty(); }
  bool is_full() const { return bytes_ >= most_bytes; }

  void store(CrawlDirectory& directory) {
    for (auto& [id, crawl] : crawls_) crawl.acks = directory.put(id, std::move(crawl.urls));
  }

  // False if the client is gone.
  template <class Reply>
  bool acknowledge(PutStream<Reply>& stream) {
    Reply reply;
    auto next = order_.begin();
    for (Message& message : messages_) {
      reply.Clear();
      reply.set_id(std::move(message.id));
      for (std::size_t i = 0; i < message.urls; ++i) {
        OfCrawl& crawl = **next++;
        add_status(reply, static_cast<urlfrontier::AckMessage::Status>(crawl.acks[crawl.acknowledged++]));
      }
      // Only the last one is worth a system call.
      if (!stream.Write(reply, &message == &messages_.back() ? grpc::WriteOptions()
                                                             : grpc::WriteOptions().set_buffer_hint()))
        return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t most_bytes = 4 << 20;

  struct Message {
    std::string id;
    std::size_t urls;
  };
  struct OfCrawl {
    std::vector<ClientUrl> urls;
    std::vector<Ack> acks;
    std::size_t acknowledged = 0;
  };

  static_assert(int{urlfrontier::AckMessage::OK} == static_cast<int>(Ack::ok) &&
                int{urlfrontier::AckMessage::SKIPPED} == static_cast<int>(Ack::skipped) &&
                int{urlfrontier::AckMessage::FAIL} == static_cast<int>(Ack::failed));
  static void add_status(urlfrontier::AckMessage& ack, urlfrontier::AckMessage::Status status) {
    ack.set_status(status);
  }
  static void add_status(urlfrontier::BatchAck& ack, urlfrontier::AckMessage::Status status) {
    ack.add_statuses(status);
  }

  void begin_message(const std::string& id, std::size_t urls) {
    messages_.push_back({id, urls});
    bytes_ += sizeof(Message) + id.size();
  }

  ClientUrl& add(urlfrontier::URLInfo& info) {
    bytes_ += info.crawlid().size();
    OfCrawl& crawl = *order_.emplace_back(&crawls_[crawl_id(info.crawlid())]);
    ClientUrl& url = crawl.urls.emplace_back(take_url(info));
    bytes_ += sizeof url + url.url.size() + url.key.size() + url.metadata.size();
    return url;
  }

  std::vector<Message> messages_;
  std::map<std::string, OfCrawl> crawls_;
  std::vector<OfCrawl*> order_;  // one for each URL
  std::size_t bytes_ = 0;
};

// Throws std::invalid_argument for a message that it cannot take, once those before it have their acks.
template <class Request, class Reply>
void run_put_stream(CrawlDirectory& directory, grpc::ServerContext& context, PutStream<Reply>& stream) {
  // An ack that is held back to save a system call would wait for ever if it carried the headers.
  stream.SendInitialMetadata();
  std::mutex mutex;  // guards the next three
  PutBatch waiting;
  bool has_read_all = false;
  bool has_stopped = false;
  std::condition_variable changed;

  const auto take_batch = [&] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !waiting.empty() || has_read_all; });
    changed.notify_one();
    return std::exchange(waiting, {});
  };
  std::thread writer([&] {
    for (PutBatch batch = take_batch(); !batch.empty(); batch = take_batch()) {
      batch.store(directory);
      if (batch.acknowledge(stream)) continue;
      context.TryCancel();
      break;
    }
    const std::scoped_lock lock(mutex);
    has_stopped = true;
    changed.notify_one();
  });

  // A message's parts would otherwise be allocated anew each time.
  std::vector<char> memory(64 << 10);
  const char* flaw = nullptr;
  grpc::ByteBuffer bytes;
  for (google::protobuf::Arena arena(memory.data(), memory.size()); stream.Read(&bytes); arena.Reset()) {
    auto* request = google::protobuf::Arena::CreateMessage<Request>(&arena);
    if (flaw = parse_put(bytes, *request); flaw != nullptr) break;
    std::unique_lock lock(mutex);
    if (waiting.empty()) changed.notify_one();
    waiting.add(*request);
    changed.wait(lock, [&] { return !waiting.is_full() || has_stopped; });
    if (has_stopped) break;
  }
  std::unique_lock lock(mutex);
  has_read_all = true;
  changed.notify_one();
  lock.unlock();
  writer.join();
  if (flaw != nullptr) throw std::invalid_argument(flaw);
}

}  // namespace seine

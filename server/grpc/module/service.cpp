// URLFrontier's calls, each on a thread of gRPC's.
#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>

#include "server/grpc/module/put_stream.hpp"
#include "server/grpc/module_interface.hpp"

namespace seine {
namespace {

namespace api = urlfrontier;
using namespace std::chrono_literals;
using grpc::Status;
using grpc::StatusCode;
using Context = grpc::ServerContext;

constexpr std::uint32_t usual_page_size = 100;
constexpr std::uint32_t most_queues_listed = 100'000;
constexpr Duration usual_lease = 30s;
constexpr std::uint64_t most_leased_bytes = 64 << 20;
constexpr int longest_message = 4 << 20;
constexpr int unread_bytes_per_stream = 1 << 20;
constexpr int most_calls = 1024;  // at a time

struct UrlNotFound : std::exception {};

const std::string& required_key(const std::string& key) {
  if (key.empty() || key.size() > ClientUrl::longest_key)
    throw std::invalid_argument("the key must have from 1 to 255 bytes");
  return key;
}

std::uint64_t or_any(std::uint32_t most) { return most == 0 ? UINT32_MAX : most; }

UrlSelection selection_of(const auto& asked, const Context& context) {
  return {asked.key(), asked.filter(), asked.ignorecase(), asked.local(),
          [&] { return context.IsCancelled(); }};
}

// Lets a reply's messages leave together. The first carries the headers, and would wait for ever if it were
// held.
template <class Message>
class BufferedWriter {
 public:
  explicit BufferedWriter(grpc::ServerWriter<Message>& stream) : stream_(stream) {}

  // False if the client is gone.
  bool write(const Message& message) {
    const bool written = stream_.Write(message, options_);
    options_.set_buffer_hint();
    return written;
  }

 private:
  grpc::ServerWriter<Message>& stream_;
  grpc::WriteOptions options_;
};

class Service final : public api::URLFrontier::Service {
 public:
  Service(const GrpcOptions& options, CrawlDirectory& directory)
      : admits_(options.admits), directory_(directory) {
    serve_puts<api::URLItem, api::AckMessage>("PutURLs");
    serve_puts<api::DiscoveredBatch, api::BatchAck>("PutDiscovered");
  }

  Status GetURLs(Context* context, const api::GetParams* asked,
                 grpc::ServerWriter<api::URLInfo>* stream) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      if (!crawls.is_active(true)) return;
      const std::chrono::seconds lifetime(asked->delay_requestable());
      ClientLeases wanted{asked->key(), or_any(asked->max_urls_per_queue()),
                          lifetime == 0s ? usual_lease : lifetime, or_any(asked->max_queues()),
                          most_leased_bytes};
      const std::vector<std::string> ids =
          asked->has_crawlid() ? std::vector{crawl_id(asked->crawlid())} : crawls.ids();
      // The crawls take turns in being first.
      const std::size_t first = asked->has_crawlid() ? 0 : turn_++;
      api::URLInfo info;
      BufferedWriter writer(*stream);
      for (std::size_t i = 0; i < ids.size() && !wanted.is_full(); ++i) {
        const std::string& id = ids[(first + i) % ids.size()];
        if (const auto crawl = crawls.find(id)) crawl->lease(wanted);
        for (ClientUrl& url : std::exchange(wanted.urls, {})) {
          fill(info, std::move(url), id);
          if (!writer.write(info)) return;
        }
      }
    });
  }

  Status SetDelay(Context* context, const api::QueueDelayParams* asked, api::Empty*) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      if (!asked->key().empty()) required_key(asked->key());
      crawls.open(crawl_id(asked->crawlid()))
          ->set_delay(asked->key(), std::chrono::seconds(asked->delay_requestable()));
    });
  }

  Status BlockQueueUntil(Context* context, const api::BlockQueueParams* asked, api::Empty*) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      const std::string& key = required_key(asked->key());
      crawls.open(crawl_id(asked->crawlid()))->block_until(key, time_of(asked->time()));
    });
  }

  Status SetCrawlLimit(Context* context, const api::CrawlLimitParams* asked, api::Empty*) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      const std::string& key = required_key(asked->key());
      crawls.open(crawl_id(asked->crawlid()))->set_limit(key, asked->limit());
    });
  }

  Status GetStats(Context* context, const api::QueueWithinCrawlParams* asked, api::Stats* stats) override {
    QueueCounts counts;
    Status status = answer(context, asked->crawlid(),
                           [&](ClientCrawl& crawl) { counts = crawl.counts(asked->key(), asked->local()); });
    stats->set_size(counts.unfinished);
    stats->set_inprocess(static_cast<std::uint32_t>(counts.leased));
    stats->set_numberofqueues(counts.queues);
    stats->set_crawlid(crawl_id(asked->crawlid()));
    (*stats->mutable_counts())["completed"] = counts.completed;
    (*stats->mutable_counts())["active_queues"] = counts.active_queues;
    return status;
  }

  Status GetURLStatus(Context* context, const api::URLStatusRequest* asked, api::URLItem* item) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      const auto crawl = crawls.find(crawl_id(asked->crawlid()));
      std::optional<ClientUrl> url = crawl ? crawl->find({asked->url(), asked->key()}) : std::nullopt;
      if (!url) throw UrlNotFound();
      fill(*item, std::move(*url), crawl_id(asked->crawlid()));
    });
  }

  Status ListCrawls(Context* context, const api::Local*, api::StringList* list) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      for (std::string& id : crawls.ids()) list->add_values(std::move(id));
    });
  }

  Status ListQueues(Context* context, const api::Pagination* asked, api::QueueList* list) override {
    list->set_start(asked->start());
    list->set_crawlid(crawl_id(asked->crawlid()));
    return answer(context, asked->crawlid(), [&](ClientCrawl& crawl) {
      const std::uint32_t size = asked->size() == 0 ? usual_page_size : asked->size();
      std::uint64_t met = 0;
      const std::uint64_t end = std::uint64_t{asked->start()} + size;
      crawl.list_queues(asked->include_inactive(), asked->local(), [&](std::string key) {
        if (met++ >= asked->start() && met <= end) list->add_values(std::move(key));
        if (list->values_size() > int{most_queues_listed})
          throw std::length_error("a page may have at most 100,000 queues");
        return met <= end;
      });
      list->set_size(list->values_size());
      // Counting the rest of the active ones would mean reading them all.
      list->set_total(met <= end                  ? met
                      : asked->include_inactive() ? crawl.counts("", asked->local()).queues
                                                  : 0);
    });
  }

  Status ListURLs(Context* context, const api::ListUrlParams* asked,
                  grpc::ServerWriter<api::URLItem>* stream) override {
    return answer(context, asked->crawlid(), [&](ClientCrawl& crawl) {
      const std::uint64_t end =
          std::uint64_t{asked->start()} + (asked->size() == 0 ? usual_page_size : asked->size());
      std::uint64_t met = 0;
      api::URLItem item;
      BufferedWriter writer(*stream);
      crawl.list_urls(selection_of(*asked, *context), [&](ClientUrl url) {
        if (met++ < asked->start()) return true;
        fill(item, std::move(url), crawl_id(asked->crawlid()));
        return writer.write(item) && met < end;
      });
    });
  }

  Status CountURLs(Context* context, const api::CountUrlParams* asked, api::Long* count) override {
    return answer(context, asked->crawlid(), [&](ClientCrawl& crawl) {
      if (asked->filter().empty()) {
        const QueueCounts counts = crawl.counts(asked->key(), asked->local());
        return count->set_value(counts.unfinished + counts.completed);
      }
      crawl.list_urls(selection_of(*asked, *context), [&](const ClientUrl&) {
        count->set_value(count->value() + 1);
        return true;
      });
    });
  }

  Status DeleteCrawl(Context* context, const api::DeleteCrawlMessage* asked, api::Long* count) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      count->set_value(crawls.remove(crawl_id(asked->value()), asked->local()));
    });
  }

  Status DeleteQueue(Context* context, const api::QueueWithinCrawlParams* asked, api::Long* count) override {
    return answer(context, asked->crawlid(), [&](ClientCrawl& crawl) {
      // No queue has the empty key.
      if (!asked->key().empty()) count->set_value(crawl.delete_queue(asked->key()));
    });
  }

  Status PurgeURLs(Context* context, const api::PurgeUrlParams* asked, api::Long* count) override {
    constexpr std::uint32_t older_than_any = 1'000'000;
    return answer(context, asked->crawlid(), [&](ClientCrawl& crawl) {
      count->set_value(crawl.purge(asked->key(), std::chrono::days(std::min(asked->days(), older_than_any))));
    });
  }

  Status ListNodes(Context* context, const api::Empty*, api::StringList* list) override {
    return answer(context, [&](CrawlDirectory& crawls) {
      for (std::string& address : crawls.node_addresses()) list->add_values(std::move(address));
    });
  }

  Status SetActive(Context* context, const api::Active* asked, api::Empty*) override {
    return answer(context,
                  [&](CrawlDirectory& crawls) { crawls.set_active(asked->state(), asked->local()); });
  }

  Status GetActive(Context* context, const api::Local* asked, api::Boolean* active) override {
    return answer(context,
                  [&](CrawlDirectory& crawls) { active->set_state(crawls.is_active(asked->local())); });
  }

  Status SetLogLevel(Context* context, const api::LogLevelParams* asked, api::Empty*) override {
    using Level = CrawlDirectory::LogLevel;
    return answer(context, [&](CrawlDirectory& crawls) {
      crawls.set_log_level(asked->level() == api::LogLevelParams::ERROR  ? Level::error
                           : asked->level() == api::LogLevelParams::WARN ? Level::warning
                                                                         : Level::info);
    });
  }

 private:
  // As bytes, since gRPC would take a message that does not parse for the end of its stream.
  template <class Request, class Reply>
  void serve_puts(const char* method) {
    const auto run = [](Service* service, Context* context, PutStream<Reply>* stream) {
      return service->answer(
          context, [&](CrawlDirectory& crawls) { run_put_stream<Request>(crawls, *context, *stream); });
    };
    MarkMethodStreamed(Request::descriptor()->file()->service(0)->FindMethodByName(method)->index(),
                       new grpc::internal::BidiStreamingHandler<Service, grpc::ByteBuffer, Reply>(run, this));
  }

  Status answer(Context* context, const std::function<void(CrawlDirectory&)>& work) const try {
    const auto header = context->client_metadata().find("authorization");
    const grpc::string_ref given = header == context->client_metadata().end() ? "" : header->second;
    if (!admits_(context->peer(), {given.data(), given.size()})) {
      return {
          StatusCode::UNAUTHENTICATED,
          "the token is missing or incorrect. Send it as authorization: Bearer TOKEN, or add the client's "
          "address to --grpc-allow"};
    }
    work(directory_);
    return Status::OK;
  } catch (const UrlNotFound&) {
    return {StatusCode::NOT_FOUND, "the crawl does not have this URL"};
  } catch (const std::invalid_argument& error) {
    return {StatusCode::INVALID_ARGUMENT, error.what()};
  } catch (const std::length_error& error) {
    return {StatusCode::RESOURCE_EXHAUSTED, error.what()};
  } catch (const StoreUnavailable& error) {
    return {StatusCode::UNAVAILABLE, error.what()};
  } catch (const std::exception& error) {
    return {StatusCode::INTERNAL, error.what()};
  }

  // A crawl that does not exist is empty, so there is nothing to do.
  Status answer(Context* context, const std::string& id,
                const std::function<void(ClientCrawl&)>& work) const {
    return answer(context, [&](CrawlDirectory& crawls) {
      if (const auto crawl = crawls.find(crawl_id(id))) work(*crawl);
    });
  }

  const decltype(GrpcOptions::admits) admits_;
  CrawlDirectory& directory_;
  std::atomic<std::size_t> turn_ = 0;
};

std::shared_ptr<grpc::ServerCredentials> credentials_of(const TlsIdentity* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificates});
  return grpc::SslServerCredentials(options);
}

class Server final : public GrpcService {
 public:
  Server(const GrpcOptions& options, CrawlDirectory& directory) : service_(options, directory) {
    grpc::ServerBuilder builder;
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        credentials_of(options.tls.get()));
    // A client connects again by itself for its next call.
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000);
    // A fixed window, since gRPC would widen it for as long as a client sends fast.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, unread_bytes_per_stream);
    // A stream stays open for hours. Its client may ping, and one that has vanished is noticed.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    builder.SetMaxReceiveMessageSize(longest_message);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(most_calls));
    // Without spare threads, each call would start one.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
    server_ = builder.RegisterService(&service_).BuildAndStart();
    if (!server_) throw std::runtime_error("gRPC does not start");
  }

  ~Server() override { server_->Shutdown(std::chrono::system_clock::now() + 1s); }

  void take_connection(int socket) override {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection{.fd = socket};
    acceptor_->HandleNewConnection(&connection);
  }

 private:
  Service service_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

[[gnu::visibility("default")]] GrpcService* seine_new_grpc_service(const GrpcOptions& options,
                                                                   CrawlDirectory& directory) {
  google::protobuf::SetLogHandler(nullptr);
  // Any client could fill the log, or break one that is JSON.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  // Debian's Abseil has this aid to debugging on, at a cost to every message.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return new Server(options, directory);
}

}  // namespace seine

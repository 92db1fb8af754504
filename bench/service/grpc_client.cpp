// The load for grpc_bench.py, against any URLFrontier server on loopback. Each form prints one figure.
//
//   grpc_client PORT put URLS QUEUES BATCH STREAMS
//     new URLs a second; a batch of 1 goes by PutURLs, and a larger one by PutDiscovered
//   grpc_client PORT get CALLS
//     microseconds for the median GetURLs of 10 queues with 1 URL each
#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <thread>

#include "bench/frontier/workload.hpp"
#include "urlfrontier.grpc.pb.h"

namespace {

namespace api = urlfrontier;
using seine::bench::seconds_for;
using Stub = api::URLFrontier::Stub;

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

std::unique_ptr<Stub> connect(const std::string& port) {
  grpc::ChannelArguments settings;
  settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  settings.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return api::URLFrontier::NewStub(
      grpc::CreateCustomChannel("ipv4:127.0.0.1:" + port, grpc::InsecureChannelCredentials(), settings));
}

std::uint64_t accepted_in(const api::AckMessage& ack) { return ack.status() == api::AckMessage::OK ? 1 : 0; }
std::uint64_t accepted_in(const api::BatchAck& ack) {
  return std::ranges::count(ack.statuses(), api::AckMessage::OK);
}

// Returns how many URLs were accepted.
template <class Request, class Reply>
std::uint64_t stream_all(grpc::ClientReaderWriter<Request, Reply>& stream, std::uint64_t messages,
                         const auto& fill) {
  std::uint64_t accepted = 0;
  std::thread reader([&] {
    for (Reply reply; stream.Read(&reply);) accepted += accepted_in(reply);
  });
  Request request;
  for (std::uint64_t number = 0; number < messages; ++number) {
    fill(request, number);
    if (!stream.Write(request, grpc::WriteOptions().set_buffer_hint())) break;
  }
  stream.WritesDone();
  reader.join();
  require(stream.Finish().ok(), "the stream has failed");
  return accepted;
}

// Puts the URLs with the numbers from `first` on.
void put_share(Stub& stub, std::uint64_t first, std::uint64_t urls, std::uint64_t queues,
               std::uint64_t batch) {
  static const seine::bench::Urls make_url;
  const auto fill = [&](api::URLInfo& info, std::uint64_t number) {
    number += first;
    info.set_url(make_url(number % queues, number));
    info.set_key("host" + std::to_string(number % queues) + ".example");
  };
  const auto fill_item = [&](api::URLItem& item, std::uint64_t number) {
    fill(*item.mutable_discovered()->mutable_info(), number);
  };
  const auto fill_batch = [&](api::DiscoveredBatch& items, std::uint64_t number) {
    items.clear_items();
    for (std::uint64_t i = 0; i < batch; ++i) fill(*items.add_items(), number * batch + i);
  };
  grpc::ClientContext context;
  const std::uint64_t accepted = batch == 1
                                     ? stream_all(*stub.PutURLs(&context), urls, fill_item)
                                     : stream_all(*stub.PutDiscovered(&context), urls / batch, fill_batch);
  require(accepted == urls, "not every URL was accepted");
}

// Each stream has a connection of its own, as each of a crawler's workers has.
double put(const std::string& port, std::uint64_t urls, std::uint64_t queues, std::uint64_t batch,
           std::uint64_t streams) {
  return static_cast<double>(urls) / seconds_for([&] {
           std::vector<std::future<void>> shares;
           for (std::uint64_t first = 0; first < urls; first += urls / streams) {
             shares.push_back(std::async(std::launch::async, [&, first] {
               put_share(*connect(port), first, urls / streams, queues, batch);
             }));
           }
           for (std::future<void>& share : shares) share.get();
         });
}

double get(Stub& stub, std::uint64_t calls) {
  api::GetParams asked;
  asked.set_max_queues(10);
  asked.set_max_urls_per_queue(1);
  asked.set_delay_requestable(3600);
  std::vector<double> times(calls);
  for (double& time : times) {
    time = seconds_for([&] {
      grpc::ClientContext context;
      const auto stream = stub.GetURLs(&context, asked);
      int given = 0;
      for (api::URLInfo info; stream->Read(&info);) ++given;
      require(stream->Finish().ok() && given == 10, "a call has not given 10 URLs");
    });
  }
  std::ranges::sort(times);
  return times.at(calls / 2) * 1e6;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const auto number = [&](std::size_t index) { return std::stoull(words.at(index)); };
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  std::printf("%.0f\n", words.at(1) == "put" ? put(words[0], number(2), number(3), number(4), number(5))
                                             : get(*connect(words[0]), number(2)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "grpc_client: %s\n", error.what());
  return 1;
}

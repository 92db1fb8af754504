// The load for grpc_bench.py, against any URLFrontier server on loopback. Each form prints one figure.
//
//   grpc_client PORT put URLS QUEUES BATCH   new URLs a second; a batch of 1 is PutURLs, and more
//   PutDiscovered grpc_client PORT get CALLS               microseconds for the median GetURLs of 10 queues
//   with 1 URL each
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdio>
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

double put(Stub& stub, std::uint64_t urls, std::uint64_t queues, std::uint64_t batch) {
  const seine::bench::Urls make_url;
  const auto fill = [&](api::URLInfo& info, std::uint64_t number) {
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
  std::uint64_t accepted = 0;
  const double seconds = seconds_for([&] {
    accepted = batch == 1 ? stream_all(*stub.PutURLs(&context), urls, fill_item)
                          : stream_all(*stub.PutDiscovered(&context), urls / batch, fill_batch);
  });
  require(accepted == urls, "not every URL was accepted");
  return static_cast<double>(urls) / seconds;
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
  grpc::ChannelArguments settings;
  settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = api::URLFrontier::NewStub(grpc::CreateCustomChannel(
      "ipv4:127.0.0.1:" + words.at(0), grpc::InsecureChannelCredentials(), settings));
  std::printf("%.0f\n",
              words.at(1) == "put" ? put(*stub, number(2), number(3), number(4)) : get(*stub, number(2)));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "grpc_client: %s\n", error.what());
  return 1;
}

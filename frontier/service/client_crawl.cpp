#include "frontier/service/client_crawl.hpp"

#include "base/ascii.hpp"
#include "frontier/service/dispatcher.hpp"

namespace seine {
namespace {

// Ends a scan early.
struct EnoughListed : std::exception {};

class DispatchedCrawl final : public ClientCrawl {
 public:
  explicit DispatchedCrawl(Dispatcher& dispatcher) : dispatcher_(dispatcher), peers_(dispatcher.peers()) {}

  std::vector<Ack> put(std::vector<ClientUrl> urls) override {
    std::vector<std::uint32_t> partitions(urls.size());
    std::map<std::uint32_t, calls::PutUrls> puts;
    if (peers_.partitions() == 1) {
      puts[0].urls = std::move(urls);
    } else {
      partitions = partitions_of(urls);
      for (std::size_t i = 0; i < urls.size(); ++i) puts[partitions[i]].urls.push_back(std::move(urls[i]));
    }
    dispatcher_.on_own(puts);
    std::vector<Ack> acks;
    acks.reserve(partitions.size());
    std::vector<std::size_t> taken(peers_.partitions());
    for (const std::uint32_t partition : partitions)
      acks.push_back(puts[partition].urls.at(taken[partition]++).ack);
    return acks;
  }

  void lease(ClientLeases& wanted) override {
    const std::uint32_t partition = partition_of(wanted.key);
    const bool from_any = wanted.key.empty();
    calls::GetUrls call{std::move(wanted)};
    wanted = (from_any ? dispatcher_.on_each(std::move(call), Dispatcher::Reach::available)
                       : dispatcher_.on(partition, std::move(call)))
                 .wanted;
  }

  void set_delay(const std::string& key, Duration delay) override {
    configure(key, Setting::delay, {.delay = delay});
  }
  void block_until(const std::string& key, Time time) override {
    configure(key, Setting::block, {.blocked_until = time});
  }
  void set_limit(const std::string& key, std::uint64_t limit) override {
    configure(key, Setting::limit, {.limit = limit});
  }

  QueueCounts counts(const std::string& key, bool local) override {
    const auto reach = local ? Dispatcher::Reach::local : Dispatcher::Reach::all;
    return (key.empty() ? dispatcher_.on_each(calls::CountUrls{}, reach)
                        : dispatcher_.on(partition_of(key), calls::CountUrls{key}, reach))
        .counts;
  }

  std::optional<ClientUrl> find(const ClientUrl& url) override {
    const std::uint32_t likeliest = partition_of(url.key_or_host());
    for (std::uint32_t step = 0; step < peers_.partitions(); ++step) {
      const Store& store = peers_.store((likeliest + step) % peers_.partitions());
      if (const auto bytes = store.get(Table::urls, peers_.fingerprinter()(url.url)))
        return ClientUrl::of(decode<UrlRecord>(*bytes));
    }
    return {};
  }

  void list_queues(bool also_inactive, bool local, const std::function<bool(std::string)>& visit) override {
    const Time now = dispatcher_.runtime().now();
    scan(Table::hosts, "", local, [&](std::string_view bytes) {
      auto queue = decode<HostRecord>(bytes);
      const bool is_listed = also_inactive ? queue.unfinished() + queue.fetched > 0
                                           : queue.unfinished() > 0 && queue.blocked_until <= now;
      return !is_listed || visit(std::move(queue.name));
    });
  }

  void list_urls(const UrlSelection& selection, const std::function<bool(ClientUrl)>& visit) override {
    const std::string part = selection.ignores_case ? ascii::lower(selection.part) : selection.part;
    if (!selection.key.empty() && counts(selection.key, false).queues == 0) return;
    std::uint64_t records = 0;
    scan(Table::urls, selection.key, selection.local, [&](std::string_view bytes) {
      if (++records % 4096 == 0 && selection.is_cancelled()) return false;
      ClientUrl url = ClientUrl::of(decode<UrlRecord>(bytes));
      if (!selection.key.empty() && url.key != selection.key) return true;
      if ((selection.ignores_case ? ascii::lower(url.url).find(part) : url.url.find(part)) ==
          std::string::npos)
        return true;
      return visit(std::move(url));
    });
  }

  std::uint64_t delete_queue(const std::string& key) override {
    if (key.empty()) return delete_all();
    calls::EmptyQueue call{key};
    do {
      call = dispatcher_.on(partition_of(key), std::move(call));
    } while (call.has_more);
    // Only a scan finds the completed URLs.
    const std::uint64_t completed = counts(key, false).completed > 0 ? purge(key, {}) : 0;
    configure(key, Setting::all, {});
    return call.removed + completed;
  }

  std::uint64_t purge(const std::string& key, Duration age) override {
    const Time until = dispatcher_.runtime().now() - age;
    const auto is_chosen = [&](const UrlRecord& url) {
      return url.created <= until && (key.empty() || url.metadata.queue == key);
    };
    std::uint64_t deleted = 0;
    for (const std::uint32_t partition : partitions_with(key, false)) {
      dispatcher_.for_each_batch(partition, is_chosen, [&](std::vector<Key> urls) {
        deleted += dispatcher_.on(partition, calls::DeleteUrls{std::move(urls), key, until}).deleted;
      });
    }
    return deleted;
  }

 private:
  using Setting = calls::ConfigureQueue::Setting;

  std::uint32_t partition_of(std::string_view key) const {
    return static_cast<std::uint32_t>(peers_.fingerprinter()(key).high % peers_.partitions());
  }

  // A known URL without a key stays in the queue that has it, which may be any.
  std::vector<std::uint32_t> partitions_of(const std::vector<ClientUrl>& urls) const {
    std::vector<std::uint32_t> partitions;
    std::map<std::uint32_t, std::vector<std::size_t>> keyless;
    for (const ClientUrl& url : urls) {
      partitions.push_back(partition_of(url.key_or_host()));
      if (url.known && url.key.empty()) keyless[partitions.back()].push_back(partitions.size() - 1);
    }
    // Takes those that the partition has off the list.
    const auto look_in = [&](std::uint32_t partition, std::vector<std::size_t>& indexes) {
      std::vector<Key> keys;
      keys.reserve(indexes.size());
      for (const std::size_t index : indexes) keys.push_back(peers_.fingerprinter()(urls[index].url));
      const auto records = peers_.store(partition).get_many(Table::urls, keys);
      for (std::size_t i = 0; i < records.size(); ++i) {
        if (records[i]) partitions[std::exchange(indexes[i], SIZE_MAX)] = partition;
      }
      std::erase(indexes, SIZE_MAX);
    };
    std::vector<std::size_t> elsewhere;
    for (auto& [partition, indexes] : keyless) {
      look_in(partition, indexes);
      elsewhere.insert(elsewhere.end(), indexes.begin(), indexes.end());
    }
    for (std::uint32_t partition = 0; partition < peers_.partitions() && !elsewhere.empty(); ++partition)
      look_in(partition, elsewhere);
    return partitions;
  }

  std::vector<std::uint32_t> partitions_with(const std::string& key, bool local) const {
    std::vector<std::uint32_t> partitions;
    for (std::uint32_t number = 0; number < peers_.partitions(); ++number) {
      if ((key.empty() || number == partition_of(key)) &&
          (!local || dispatcher_.runtime().partitions().find(number)))
        partitions.push_back(number);
    }
    return partitions;
  }

  void scan(Table table, const std::string& key, bool local,
            const std::function<bool(std::string_view)>& visit) const try {
    for (const std::uint32_t partition : partitions_with(key, local)) {
      peers_.store(partition).scan(table, [&](Key, std::string_view bytes) {
        if (!visit(bytes)) throw EnoughListed();
      });
    }
  } catch (const EnoughListed&) {  // NOLINT(bugprone-empty-catch)
  }

  void configure(const std::string& key, Setting setting, QueueSettings value) {
    calls::ConfigureQueue call{key, setting, value};
    key.empty() ? dispatcher_.on_each(std::move(call)) : dispatcher_.on(partition_of(key), std::move(call));
  }

  std::uint64_t delete_all() {
    const std::uint64_t deleted = purge("", {});
    scan(Table::hosts, "", false, [&](std::string_view bytes) {
      const auto queue = decode<HostRecord>(bytes);
      if (queue.delay || queue.limit != 0 || queue.blocked_until != Time())
        configure(queue.name, Setting::all, {});
      return true;
    });
    configure("", Setting::delay, {});
    return deleted;
  }

  Dispatcher& dispatcher_;
  Peers& peers_;
};

}  // namespace

std::unique_ptr<ClientCrawl> ClientCrawl::on(Dispatcher& dispatcher) {
  return std::make_unique<DispatchedCrawl>(dispatcher);
}

}  // namespace seine

#include "app/export/page_columns.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

namespace seine {

std::vector<std::string> PageColumns::after(std::vector<std::string> names,
                                            const std::vector<std::string>& last) {
  names.insert(names.end(), {"seed", "title", "digest"});
  names.insert(names.end(), last.begin(), last.end());
  return names;
}

void PageColumns::append_to(std::vector<TableWriter::Cell>& row, const UrlRecord& url) {
  PageLabel label = label_of(url);
  row.insert(row.end(), {seed_of(url.url, url.via), std::move(label.title), std::move(label.digest)});
}

PageLabel PageColumns::label_of(const UrlRecord& url) const {
  if (!crawl_.why_not_archived(url).empty()) return {};
  const ArchivePlace& place = best_copy(url);
  return read_label(crawl_.folder.archive(), {place.file, place.offset});
}

std::string PageColumns::seed_of(const std::string& url, Key via) {
  if (via == Key()) return url;
  const Key root = root_of(via);
  if (auto seed = records_.find(root)) return std::move(seed->url);
  std::call_once(entrances_found_, [this] { find_entrances(); });
  const auto entrance = entrances_.find(root);
  return entrance == entrances_.end() ? "" : records_.get(std::get<Key>(entrance->second)).url;
}

Key PageColumns::root_of(Key at) {
  constexpr std::size_t most_cached = 1'000'000;
  boost::unordered_flat_set<Key> way;  // which may run in a circle
  while (true) {
    if (const std::scoped_lock lock(mutex_); roots_.contains(at)) {
      at = roots_.at(at);
      break;
    }
    const Key via = records_.get(at).via;
    if (!way.insert(at).second || via == Key()) break;
    at = via;
  }
  const std::scoped_lock lock(mutex_);
  if (roots_.size() > most_cached) roots_.clear();
  for (const Key page : way) roots_[page] = at;
  return at;
}

void PageColumns::find_entrances() {
  const Fingerprinter fingerprint(crawl_.manifest.seed);
  records_.for_each([&](Key key, const UrlRecord& url) {
    if (url.url.empty()) return;
    const Key robots = fingerprint(std::string(UrlView(url.url).origin()) + "/robots.txt");
    const auto known = entrances_.find(robots);
    if (known != entrances_.end() && known->second < std::tuple(url.depth, url.url.size(), Key())) return;
    if (const Key root = root_of(key); records_.find(root))
      entrances_[robots] = {url.depth, url.url.size(), root};
  });
}

}  // namespace seine

#pragma once

#include <functional>
#include <seine/filter.hpp>

namespace seine {

// A filter of a list that is known in advance. It takes no more keys, and is the smallest: 2.2 bits a key
// above the least that any filter needs, which makes 22.2 bits at a rate of 1e-6.
//
// A list may repeat a key. Each repeat then costs about a bit.
class StaticFilter : public ReadOnlyFilter {
 public:
  // The capacity is the length of the list, whatever the options say.
  explicit StaticFilter(std::span<const std::string_view> keys, const FilterOptions& options = {});
  explicit StaticFilter(std::span<const Hash128> keys, const FilterOptions& options = {});

  // For a list that does not fit in memory. `list_keys` is called once, and hands the keys to its argument
  // in batches of any size. Throws std::invalid_argument if there are more distinct keys than `capacity`.
  using KeySink = std::function<void(std::span<const Hash128>)>;
  StaticFilter(const FilterOptions& options, const std::function<void(const KeySink&)>& list_keys);

  // Reads and checks the whole file.
  static StaticFilter load(const std::filesystem::path& path);

 private:
  using ReadOnlyFilter::ReadOnlyFilter;
};

}  // namespace seine

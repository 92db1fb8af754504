#include "app/pipeline.hpp"

#include <oneapi/tbb/parallel_pipeline.h>

namespace seine {

void run_stages(std::size_t slots, const std::function<bool(std::size_t)>& read,
                const std::function<void(std::size_t)>& transform,
                const std::function<void(std::size_t)>& write) {
  // At most `slots` batches are under way and they end in order, so the next slot is always free.
  std::size_t started = 0;
  const auto first = [&](tbb::flow_control& flow) {
    const std::size_t slot = started++ % slots;
    if (!read(slot)) flow.stop();
    return slot;
  };
  const auto second = [&](std::size_t slot) {
    transform(slot);
    return slot;
  };
  constexpr auto in_order = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(slots,
                         tbb::make_filter<void, std::size_t>(in_order, first) &
                             tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, second) &
                             tbb::make_filter<std::size_t, void>(in_order, write));
}

}  // namespace seine

#include "server/dashboard/dashboard.hpp"

#include "frontier/runtime/runtime.hpp"
#include "storage/rocks_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"
#include "tests/support/waiting.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

bool comes_to_hold(const std::filesystem::path& file, const std::string& text) {
  return test::holds_within(20s, [&] { return test::read_file(file).find(text) != std::string::npos; });
}

TEST_CASE("The report and the history are written again and again while a crawl runs") {
  const test::TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  const SystemClock clock;
  Runtime frontier(*store, clock, {}, nullptr);
  RunControl control;
  control.set_state(RunState::running);
  const Dashboard dashboard({frontier, control, folder.path()}, nullptr, [](const std::string&) {},
                            {.sample = 5ms, .save = 10ms, .report = 20ms});
  CHECK(comes_to_hold(folder / "report.html", R"("state":"running")"));

  const std::string_view seeds[] = {"https://a.invalid/", "https://b.invalid/", "https://b.invalid/"};
  frontier.offer(seeds, SeedSource::list);
  CHECK(comes_to_hold(folder / "report.html", R"("host":"b.invalid")"));
  // Two accepted, one skipped, two queued.
  CHECK(comes_to_hold(folder / "state/history.json", ",2,1,2,0,0,0]"));
}

}  // namespace
}  // namespace seine

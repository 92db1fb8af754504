#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "app/commands/commands.hpp"
#include "app/dedup/error_bound.hpp"
#include "app/dedup/file_claim.hpp"
#include "app/dedup/filter_flags.hpp"
#include "app/dedup/lines.hpp"
#include "app/dedup/occurrence_counter.hpp"
#include "app/dedup/stream_signals.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

struct DedupCall {
  std::vector<std::string> inputs;
  std::string filter_file;
  FilterFlags flags;
  unsigned min_count = 1;
  bool quiet = false;
};

// A saved filter cannot be sized anew, so a flag that asks for that must not pass in silence.
void require_same_options(const DedupCall& call, const CLI::App& command, const FilterOptions& saved) {
  const FilterOptions asked = call.flags.options();
  const auto require = [&](const char* flag, auto FilterOptions::*option) {
    if (command.count(flag) == 0 || asked.*option == saved.*option) return;
    throw UsageError(
        fmt::format("{} was made with {} {}, which cannot change. Drop the flag, or use a new file.",
                    printable(call.filter_file), flag, saved.*option));
  };
  require("--capacity", &FilterOptions::capacity);
  require("--error-rate", &FilterOptions::error_rate);
  require("--memory-limit", &FilterOptions::memory_limit);
  require("--seed", &FilterOptions::seed);
}

Filter filter_for(const DedupCall& call, const CLI::App& command) {
  const std::string& path = call.filter_file;
  if (path.empty() || (std::filesystem::is_regular_file(path) && std::filesystem::is_empty(path))) {
    return call.flags.make(FilterKind::scalable_bloom);
  }
  Filter filter = Filter::load(path);
  if (filter.kind() != FilterKind::scalable_bloom && filter.kind() != FilterKind::bloom) {
    throw UsageError(fmt::format("{} holds a {} filter, and dedup needs a scalable or a bloom one",
                                 printable(path), name_of(filter.kind())));
  }
  require_same_options(call, command, filter.options());
  return filter;
}

class Dedup {
 public:
  Dedup(const DedupCall& call, const CLI::App& command)
      : call_(call),
        reader_(call.inputs),
        claim_(call.filter_file.empty() ? nullptr : std::make_unique<FileClaim>(call.filter_file)),
        filter_(filter_for(call, command)),
        occurrences_(filter_, call.min_count) {}

  void run() {
    catch_stream_signals();
    try {
      copy_lines();
    } catch (const Exit&) {
      // A signal is how a run on an endless pipe ends.
      finish();
      throw;
    } catch (...) {
      // The corrected run replaces this one's output, so it has to print these lines again.
      leave_file("the run failed");
      throw;
    }
    finish();
  }

 private:
  void copy_lines() {
    LineBatch batch(key_form_for(filter_, call_.filter_file, call_.flags.raw));
    while (reader_.next(batch)) {
      const auto kept = occurrences_.offer(batch.keys());
      require_error_bound(filter_, "It would skip new lines, so the output ends early.");
      for (const std::size_t i : kept) writer_.write("", batch.lines()[i]);
      read_ += batch.size();
      kept_ += kept.size();
      if (!reader_.has_line() && !writer_.flush()) return;
    }
  }

  void finish() const {
    // To remember a line that nobody got would lose it for good.
    if (!writer_.delivered()) return leave_file("not every line went out");
    if (claim_ && (read_ > 0 || filter_.stats().keys == 0)) claim_->save(filter_);
    if (!call_.quiet) report();
  }

  void leave_file(std::string_view why) const {
    if (claim_) fmt::print(stderr, "seine: {}, so {} is left as it was\n", why, printable(call_.filter_file));
  }

  void report() const {
    const double wrong = occurrences_.expected_wrong();
    fmt::print(stderr, "seine: read {}, kept {}; expected to have skipped {} wrongly\n",
               show_counted(read_, "line"), show_count(kept_),
               wrong < 100 ? fmt::format("{:.2g}", wrong) : show_count(static_cast<std::uint64_t>(wrong)));
  }

  const DedupCall& call_;
  LineReader reader_;
  LineWriter writer_;
  std::unique_ptr<FileClaim> claim_;
  Filter filter_;
  OccurrenceCounter occurrences_;
  std::uint64_t read_ = 0;
  std::uint64_t kept_ = 0;
};

}  // namespace

void add_dedup_command(CLI::App& program) {
  const auto call = std::make_shared<DedupCall>();
  CLI::App& command = *program.add_subcommand("dedup", "Copy lines, in order, without repeated URLs");
  command.add_option("INPUT", call->inputs, "Files of lines; none, or -, is standard input")->type_name("");
  command.add_option("--filter", call->filter_file, "Remember across runs in this file")->type_name("FILE");
  command
      .add_option("--min-count", call->min_count, "Print a line when it is seen for the Nth time, up to 100")
      ->type_name("N")
      ->check(CLI::Range(1, 100).description(""))
      ->capture_default_str();
  call->flags.add_to(command, "1e-9");
  command.add_flag("-q,--quiet", call->quiet, "Leave out the closing report");
  command.callback([call, &command] { Dedup(*call, command).run(); });
}

}  // namespace seine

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

struct DedupArguments {
  std::vector<std::string> inputs;
  std::string filter_file;
  FilterFlags flags;
  unsigned min_count = 1;
  bool quiet = false;
};

// A saved filter cannot be sized anew, so a flag that asks for that must not pass in silence.
void require_same_options(const DedupArguments& arguments, const CLI::App& command,
                          const FilterOptions& saved) {
  const FilterOptions asked = arguments.flags.options();
  const auto require = [&](const char* flag, auto FilterOptions::*option) {
    if (command.count(flag) == 0 || asked.*option == saved.*option) return;
    throw UsageError(
        fmt::format("{} was created with {} {}, which cannot be changed. Remove the flag, or use a new file.",
                    printable(arguments.filter_file), flag, saved.*option));
  };
  require("--capacity", &FilterOptions::capacity);
  require("--error-rate", &FilterOptions::error_rate);
  require("--memory-limit", &FilterOptions::memory_limit);
  require("--seed", &FilterOptions::seed);
}

Filter filter_for(const DedupArguments& arguments, const CLI::App& command) {
  const std::string& path = arguments.filter_file;
  if (path.empty() || (std::filesystem::is_regular_file(path) && std::filesystem::is_empty(path))) {
    return arguments.flags.make(FilterKind::scalable_bloom);
  }
  Filter filter = Filter::load(path);
  if (filter.kind() != FilterKind::scalable_bloom && filter.kind() != FilterKind::bloom) {
    throw UsageError(fmt::format("{} is a {} filter; dedup needs a scalable or bloom filter", printable(path),
                                 name_of(filter.kind())));
  }
  require_same_options(arguments, command, filter.options());
  return filter;
}

class Dedup {
 public:
  Dedup(const DedupArguments& arguments, const CLI::App& command)
      : arguments_(arguments),
        reader_(arguments.inputs),
        claim_(arguments.filter_file.empty() ? nullptr : std::make_unique<FileClaim>(arguments.filter_file)),
        filter_(filter_for(arguments, command)),
        occurrences_(filter_, arguments.min_count) {
    filter_.set_single_writer(true);
  }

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
      warn_not_saved("the run failed");
      throw;
    }
    finish();
  }

 private:
  void copy_lines() {
    const KeyHashing hashing = key_hashing_for(filter_, arguments_.filter_file, arguments_.flags.raw);
    const auto admit = [&](const LineBatch& batch) {
      const auto kept = occurrences_.offer(batch);
      require_error_bound(filter_, "Stopped, because new lines would be dropped.");
      for (const std::size_t i : kept) writer_.write("", batch.lines[i]);
      read_ += batch.lines.size();
      kept_ += kept.size();
    };
    while (reader_.read(hashing, admit) && writer_.flush()) {
    }
  }

  void finish() const {
    // To remember a line that nobody got would lose it for good.
    if (!writer_.delivered()) return warn_not_saved("the output was cut short");
    if (claim_ && (read_ > 0 || filter_.stats().keys == 0)) claim_->save(filter_);
    if (!arguments_.quiet) report();
  }

  void warn_not_saved(std::string_view why) const {
    if (claim_)
      fmt::print(stderr, "seine: {}, so {} was not updated\n", why, printable(arguments_.filter_file));
  }

  void report() const {
    const double wrong = occurrences_.expected_wrong();
    const std::string loss = wrong < 0.005 ? "probably none"
                             : wrong < 100 ? fmt::format("about {:.2g}", wrong)
                                           : "about " + show_count(static_cast<std::uint64_t>(wrong));
    fmt::print(stderr, "seine: read {}, kept {}; dropped by mistake: {}\n", show_counted(read_, "line"),
               show_count(kept_), loss);
  }

  const DedupArguments& arguments_;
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
  const auto arguments = std::make_shared<DedupArguments>();
  CLI::App& command =
      *program.add_subcommand("dedup", "Remove duplicate URLs from a list, keeping the order");
  command.add_option("INPUT", arguments->inputs, "Files to read. With none, or -, read standard input")
      ->type_name("");
  command
      .add_option("--filter", arguments->filter_file,
                  "Load and save the filter in FILE, to skip the lines of earlier runs")
      ->type_name("FILE");
  command
      .add_option("--min-count", arguments->min_count, "Print a line only at its Nth occurrence (1 to 100)")
      ->type_name("N")
      ->check(CLI::Range(1, 100).description(""))
      ->capture_default_str();
  arguments->flags.add_to(command, "1e-9");
  command.add_flag("-q,--quiet", arguments->quiet, "Do not print the summary");
  command.callback([arguments, &command] { Dedup(*arguments, command).run(); });
}

}  // namespace seine

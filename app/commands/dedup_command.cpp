#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <memory>

#include "app/commands/commands.hpp"
#include "app/dedup/file_claim.hpp"
#include "app/dedup/filter_flags.hpp"
#include "app/dedup/lines.hpp"
#include "app/dedup/sightings.hpp"
#include "app/exit.hpp"
#include "app/quantities.hpp"

namespace seine {
namespace {

struct DedupCall {
  std::vector<std::string> inputs;
  std::string filter_file;
  FilterFlags flags;
  unsigned min_count = 1;
  bool raw = false;
  bool quiet = false;
};

// A saved filter cannot be sized anew, so a flag that asks for that must not pass in silence.
void require_same_options(const DedupCall& call, const CLI::App& command, const FilterOptions& saved) {
  const FilterOptions asked = call.flags.options();
  const auto require = [&](const char* flag, auto FilterOptions::*option) {
    if (command.count(flag) == 0 || asked.*option == saved.*option) return;
    throw WrongCall(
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
    throw WrongCall(fmt::format("{} holds a {} filter, and dedup needs a scalable or a bloom one",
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
        sightings_(filter_, call.min_count) {}

  void run() {
    catch_stream_signals();
    // Whatever ends the run, the lines that went out are remembered.
    std::exception_ptr failure;
    try {
      copy_lines();
    } catch (...) {
      failure = std::current_exception();
    }
    if (in_step_ && writer_.delivered()) {
      if (claim_ && (read_ > 0 || filter_.stats().keys == 0)) claim_->save(filter_);
      if (!call_.quiet) report();
    } else if (claim_) {
      // To remember a line that nobody got would lose it for good.
      fmt::print(stderr, "seine: not every line went out, so {} is left as it was\n",
                 printable(call_.filter_file));
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void copy_lines() {
    LineBatch batch(call_.raw);
    bool warned = false;
    while (reader_.next(batch)) {
      in_step_ = false;
      const auto kept = sightings_.offer(batch.keys());
      for (const std::size_t i : kept) writer_.write("", batch.lines()[i]);
      in_step_ = true;
      read_ += batch.size();
      kept_ += kept.size();
      warned = warned || warn_if_overfull(filter_);
      if (!reader_.has_line() && !writer_.flush()) return;
    }
  }

  void report() const {
    const double wrong = sightings_.expected_wrong();
    fmt::print(stderr, "seine: read {}, kept {}; expected to have skipped {} wrongly\n",
               show_counted(read_, "line"), show_count(kept_),
               wrong < 100 ? fmt::format("{:.2g}", wrong) : show_count(static_cast<std::uint64_t>(wrong)));
  }

  const DedupCall& call_;
  LineReader reader_;
  LineWriter writer_;
  std::unique_ptr<FileClaim> claim_;
  Filter filter_;
  Sightings sightings_;
  bool in_step_ = true;  // every line that the filter has passed is with the writer
  std::uint64_t read_ = 0;
  std::uint64_t kept_ = 0;
};

}  // namespace

void add_dedup_command(CLI::App& program) {
  const auto call = std::make_shared<DedupCall>();
  CLI::App& command = *program.add_subcommand("dedup", "Copy lines, in order, without repeated URLs");
  command.add_option("INPUT", call->inputs, "Files of lines; none, or -, is standard input")->type_name("");
  command.add_flag("--raw", call->raw, raw_flag_help);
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

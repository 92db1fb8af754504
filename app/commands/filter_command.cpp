#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <seine/bloom.hpp>
#include <seine/cuckoo.hpp>

#include "app/commands/commands.hpp"
#include "app/dedup/error_bound.hpp"
#include "app/dedup/file_claim.hpp"
#include "app/dedup/filter_flags.hpp"
#include "app/dedup/filter_reports.hpp"
#include "app/dedup/lines.hpp"
#include "app/dedup/stream_signals.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

// What any of the commands below was given.
struct FilterCall {
  std::string file;
  std::vector<std::string> rest;
  FilterFlags flags;
  std::string type = "scalable";
  std::string only;
  std::vector<std::string> keys;
  bool json = false;
  bool quick = false;
  bool force = false;
};

using Results = std::array<bool, LineBatch::max_lines>;

std::map<std::string, FilterKind> kinds_by_name() {
  std::map<std::string, FilterKind> kinds;
  for (const FilterKind kind :
       {FilterKind::scalable_bloom, FilterKind::bloom, FilterKind::counting_bloom, FilterKind::cuckoo}) {
    kinds.emplace(name_of(kind), kind);
  }
  return kinds;
}

// `way_out` is what the user can do, beside --force, to keep the file's keys.
void require_replaceable(const FileClaim& claim, const FilterCall& call, std::string_view way_out) {
  if (claim.is_empty()) return;
  // Arguments in the wrong order must not cost the user a file of keys, even with --force.
  try {
    ReadOnlyFilter::open(call.file);
  } catch (const BadFilterFile& error) {
    throw UsageError(printable(error.what()) +
                     ". The first argument is the filter to write: name another, or remove it.");
  }
  if (call.force) return;
  throw UsageError(
      fmt::format("{} already exists, and its keys would be lost. {}, or give --force to replace it.",
                  printable(call.file), way_out));
}

void save_and_report(const Filter& filter, const FileClaim& claim, const std::string& path) {
  claim.save(filter);
  const FilterStats stats = filter.stats();
  fmt::print(stderr, "seine: {} holds {} in {}, at an error rate of {:.3g}\n", printable(path),
             show_counted(stats.keys, "key"), show_bytes(stats.bytes), stats.error_rate);
}

void size(const FilterCall& call) {
  const std::uint64_t keys = parse_count("KEYS", call.flags.capacity);
  try {
    fmt::print("{}", size_table(keys, parse_share("RATE", call.flags.error_rate)));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  } catch (const OutOfMemory& error) {
    throw UsageError(error.what());
  }
}

void build(const FilterCall& call) {
  constexpr std::string_view way_out = "Name another file";
  // The claim is not held while the input is read, since Ctrl-C would then leave an empty file.
  require_replaceable(FileClaim(call.file), call, way_out);
  LineReader reader(call.rest);
  Filter filter = call.flags.make(kinds_by_name().at(call.type));
  Results results{};
  for (LineBatch batch(filter.options().key_form); reader.next(batch);) {
    if (filter.kind() != FilterKind::cuckoo) {
      filter.insert_many(batch.keys(), results);
      require_error_bound(filter, "Nothing was saved.");
      continue;
    }
    // A cuckoo filter stores every copy, and a few repeats of one line would fill its buckets.
    try {
      for (const std::string_view key : batch.keys()) {
        if (!filter.contains(key)) filter.insert(key);
      }
    } catch (const FilterFull& full) {
      throw std::runtime_error(fmt::format("{}. Nothing was saved: give a higher --capacity.", full.what()));
    }
  }
  const FileClaim claim(call.file);
  require_replaceable(claim, call, way_out);
  save_and_report(filter, claim, call.file);
}

// Whether an argument of `query` is a file of keys, and not a key itself.
bool names_input(const std::string& argument, const FilterCall& call) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(argument, missing);
  if (argument == "-" || (exists(status) && !is_directory(status))) return true;
  if (!call.only.empty() && exists(status))
    throw UsageError(printable(argument) + " is a folder. If that is a key, give it with --key.");
  // With --only, a misspelt name would come out as if it were a line of the file.
  const auto ends_it = [&](std::string_view ending) { return argument.ends_with(ending); };
  if (!call.only.empty() && argument.find("://") == std::string::npos &&
      std::ranges::any_of(std::array{".txt", ".csv", ".tsv", ".log", ".list", ".gz"}, ends_it)) {
    throw UsageError("there is no file " + printable(argument) + ". If that is a key, give it with --key.");
  }
  return false;
}

void query(const FilterCall& call) {
  const ReadOnlyFilter filter = ReadOnlyFilter::open(call.file);
  catch_stream_signals();
  LineWriter writer;
  LineBatch batch(key_form_for(filter, call.file, call.flags.raw));
  Results maybe{};
  const auto answer = [&] {
    filter.contains_many(batch.keys(), maybe);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (call.only.empty()) {
        writer.write(maybe[i] ? "maybe\t" : "no\t", batch.lines()[i]);
      } else if (maybe[i] == (call.only == "maybe")) {
        writer.write("", batch.lines()[i]);
      }
    }
    return writer.flush();
  };

  const auto answer_key = [&](const std::string& key) {
    batch.clear();
    batch.add(key);
    return answer();
  };
  const auto answer_lines = [&](const std::string& path) {
    for (LineReader reader({path}); reader.next(batch);) {
      if (!answer()) return false;
    }
    return true;
  };

  if (!std::ranges::all_of(call.keys, answer_key)) return;
  for (const std::string& argument : call.rest) {
    if (!(names_input(argument, call) ? answer_lines(argument) : answer_key(argument))) return;
  }
  if (call.keys.empty() && call.rest.empty()) answer_lines("-");
}

void info(const FilterCall& call) {
  const ReadOnlyFilter filter = ReadOnlyFilter::open(call.file);
  if (!call.quick) filter.verify();
  fmt::print("{}", call.json ? filter_json(filter) : filter_description(filter));
  warn_if_overfull(filter);
}

void merge(const FilterCall& call) {
  const FileClaim claim(call.file);
  const auto is_output = [&](const std::string& input) {
    std::error_code missing;
    return std::filesystem::equivalent(input, call.file, missing);
  };
  // `merge day*.filter` names no output, and would lose the first day's keys.
  if (std::ranges::none_of(call.rest, is_output)) {
    require_replaceable(claim, call, "Name it as an input too, name another file");
  } else if (claim.is_empty()) {
    throw UsageError(printable(call.file) + " is named as an input, and is missing or empty");
  }
  std::optional<Bloom> merged;
  for (const std::string& path : call.rest) {
    const ReadOnlyFilter input = ReadOnlyFilter::open(path);
    try {
      if (!merged && input.kind() == FilterKind::bloom) {
        merged = Bloom::load(path);
      } else if (merged) {
        merged->merge(input);
      } else {
        throw std::invalid_argument(fmt::format("this filter's type is {}", name_of(input.kind())));
      }
    } catch (const std::invalid_argument& error) {
      throw UsageError(fmt::format("{}: {}. Build each input with --type bloom and the same flags.",
                                   printable(path), error.what()));
    }
  }
  if (!merged) return;
  constexpr double error_of_estimated_keys = 0.05;
  require_error_bound(*merged, "Nothing was saved.", error_of_estimated_keys);
  save_and_report(*merged, claim, call.file);
}

}  // namespace

CLI::App& add_filter_command(CLI::App& program) {
  CLI::App& filter = *program.add_subcommand("filter", "Size, build, query, inspect and merge filter files");
  filter.require_subcommand(1);
  const auto call = std::make_shared<FilterCall>();
  const auto add = [&](const char* name, void (*action)(const FilterCall&), const char* help) -> CLI::App& {
    return *filter.add_subcommand(name, help)->callback([call, action] { action(*call); });
  };
  const auto add_file = [&](CLI::App& command, const char* help) {
    command.add_option("FILE", call->file, help)->type_name("")->required();
  };
  const auto add_force = [&](CLI::App& command) {
    command.add_flag("--force", call->force, "Replace a filter that is there already, and lose its keys");
  };

  CLI::App& sizing = add("size", size, "Show the memory that each type needs, beside the textbook filter's");
  sizing.add_option("KEYS,--capacity", call->flags.capacity, "How many keys, such as 10M or 2e9")
      ->type_name("COUNT")
      ->required();
  sizing
      .add_option("RATE,--error-rate", call->flags.error_rate, "The false-positive rate, such as 1% (1e-6)")
      ->type_name("RATE");

  CLI::App& building = add("build", build, "Make a filter file from lines");
  add_file(building, "The filter to write");
  building.add_option("INPUT", call->rest, "Files of lines; none, or -, is standard input")->type_name("");
  building.add_option("--type", call->type, "Only scalable grows, and only bloom can be merged")
      ->type_name("TYPE")
      ->check(CLI::IsMember(kinds_by_name()))
      ->capture_default_str();
  call->flags.add_to(building, "1e-6");
  add_force(building);

  CLI::App& querying = add("query", query, "Answer maybe or no for each key");
  add_file(querying, "The filter to ask");
  querying.add_option("INPUT", call->rest, "Files of lines, or keys; none, or -, is standard input")
      ->type_name("");
  querying.add_option("--key", call->keys, "A key, even if a file has that name")
      ->type_name("KEY")
      ->allow_extra_args(false);
  querying
      .add_option("--only", call->only, "Print just the lines with this answer, maybe or no, as they came")
      ->type_name("ANSWER")
      ->check(CLI::IsMember({"maybe", "no"}));
  querying.add_flag("--raw", call->flags.raw,
                    "Take lines as they are, where the file does not say so itself");

  CLI::App& informing = add("info", info, "Check a filter file, and describe it");
  add_file(informing, "The filter to describe");
  informing.add_flag("--json", call->json, "Print one JSON object");
  informing.add_flag("--quick", call->quick, "Check only the header and the length");

  CLI::App& merging = add("merge", merge, "Make one filter that holds the keys of several");
  add_file(merging, "The filter to write, which may be one of the inputs");
  merging.add_option("INPUT", call->rest, "Two or more filters of type bloom, sized alike")
      ->type_name("")
      ->expected(2, -1)
      ->required();
  add_force(merging);
  return filter;
}

}  // namespace seine

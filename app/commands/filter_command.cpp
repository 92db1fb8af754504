#include <oneapi/tbb/parallel_sort.h>
#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <seine/bloom.hpp>
#include <seine/cuckoo.hpp>
#include <seine/sizing.hpp>
#include <seine/static_filter.hpp>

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
struct FilterArguments {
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

std::map<std::string, FilterKind> kinds_by_name() {
  std::map<std::string, FilterKind> kinds;
  for (const FilterKind kind : {FilterKind::scalable_bloom, FilterKind::bloom, FilterKind::counting_bloom,
                                FilterKind::cuckoo, FilterKind::static_filter}) {
    kinds.emplace(name_of(kind), kind);
  }
  return kinds;
}

// `alternative` is what the user can do, beside --force, to keep the file's keys.
void require_replaceable(const FileClaim& claim, const FilterArguments& arguments,
                         std::string_view alternative) {
  if (claim.is_empty()) return;
  // Arguments in the wrong order must not cost the user a file of keys, even with --force.
  try {
    ReadOnlyFilter::open(arguments.file);
  } catch (const BadFilterFile& error) {
    throw UsageError(printable(error.what()) +
                     ". The first argument is the filter to write: name another, or remove it.");
  }
  if (arguments.force) return;
  throw UsageError(
      fmt::format("{} already exists, and its keys would be lost. {}, or use --force to replace it.",
                  printable(arguments.file), alternative));
}

void save_and_report(const ReadOnlyFilter& filter, const FileClaim& claim, const std::string& path) {
  claim.save(filter);
  const FilterStats stats = filter.stats();
  fmt::print(stderr, "seine: {} holds {} in {}, at an error rate of {:.3g}\n", printable(path),
             show_counted(stats.keys, "key"), show_bytes(stats.bytes), stats.error_rate);
}

void size(const FilterArguments& arguments) {
  const std::uint64_t keys = parse_count("KEYS", arguments.flags.capacity);
  try {
    fmt::print("{}", size_table(keys, parse_share("RATE", arguments.flags.error_rate)));
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  } catch (const OutOfMemory& error) {
    throw UsageError(error.what());
  }
}

void insert_batch(Filter& filter, const LineBatch& batch) try {
  if (filter.kind() == FilterKind::cuckoo) {
    // A cuckoo filter stores every copy, and a few repeats of one line would fill its buckets.
    for (const Hash128& key : batch.hashes) {
      if (!filter.contains(key)) filter.insert(key);
    }
    return;
  }
  LineBatch::Results is_new;
  filter.insert_many(batch.hashes, is_new);
  require_error_bound(filter, "Nothing was saved.");
} catch (const FilterFull& full) {
  throw std::runtime_error(fmt::format("{}. Nothing was saved. Use a higher --capacity.", full.what()));
}

ReadOnlyFilter filter_of_lines(LineReader& reader, const FilterArguments& arguments) {
  Filter filter = arguments.flags.make(kinds_by_name().at(arguments.type));
  filter.set_single_writer(true);
  const KeyHashing hashing = key_hashing_for(filter, arguments.file, arguments.flags.raw);
  while (reader.read(hashing, [&](const LineBatch& batch) { insert_batch(filter, batch); })) {
  }
  return filter;
}

ReadOnlyFilter static_filter_of_lines(LineReader& reader, const FilterArguments& arguments) try {
  const FilterOptions options = arguments.flags.options();
  static_shape(1, options.error_rate);  // refuses a bad rate before the input is read
  std::vector<Hash128> keys;
  while (reader.read({options.key_form, options.seed}, [&](const LineBatch& batch) {
    keys.insert(keys.end(), batch.hashes.begin(), batch.hashes.end());
  })) {
  }
  // Repeats would make the filter larger.
  tbb::parallel_sort(keys, [](Hash128 one, Hash128 other) { return one.low < other.low; });
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return StaticFilter(keys, options);
} catch (const std::invalid_argument& error) {
  throw UsageError(error.what());
}

void build(const FilterArguments& arguments) {
  constexpr std::string_view alternative = "Name another file";
  // The claim is not held while the input is read, since Ctrl-C would then leave an empty file.
  require_replaceable(FileClaim(arguments.file), arguments, alternative);
  LineReader reader(arguments.rest);
  const bool is_static = kinds_by_name().at(arguments.type) == FilterKind::static_filter;
  const ReadOnlyFilter filter = (is_static ? static_filter_of_lines : filter_of_lines)(reader, arguments);
  const FileClaim claim(arguments.file);
  require_replaceable(claim, arguments, alternative);
  save_and_report(filter, claim, arguments.file);
}

// Whether an argument of `query` is a file of keys, and not a key itself.
bool names_input(const std::string& argument, const FilterArguments& arguments) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(argument, missing);
  if (argument == "-" || (exists(status) && !is_directory(status))) return true;
  if (!arguments.only.empty() && exists(status))
    throw UsageError(printable(argument) + " is a directory. If it is a key, use --key.");
  // With --only, a misspelt name would come out as if it were a line of the file.
  const auto ends_it = [&](std::string_view ending) { return argument.ends_with(ending); };
  if (!arguments.only.empty() && argument.find("://") == std::string::npos &&
      std::ranges::any_of(std::array{".txt", ".csv", ".tsv", ".log", ".list", ".gz"}, ends_it)) {
    throw UsageError("there is no file " + printable(argument) + ". If it is a key, use --key.");
  }
  return false;
}

void query(const FilterArguments& arguments) {
  const ReadOnlyFilter filter = ReadOnlyFilter::open(arguments.file);
  catch_stream_signals();
  LineWriter writer;
  const KeyHashing hashing = key_hashing_for(filter, arguments.file, arguments.flags.raw);
  const auto answer = [&](const LineBatch& batch) {
    LineBatch::Results maybe;
    filter.contains_many(batch.hashes, maybe);
    for (std::size_t i = 0; i < batch.lines.size(); ++i) {
      if (arguments.only.empty()) {
        writer.write(maybe[i] ? "maybe\t" : "no\t", batch.lines[i]);
      } else if (maybe[i] == (arguments.only == "maybe")) {
        writer.write("", batch.lines[i]);
      }
    }
  };
  // These two return false once the output is closed.
  const auto answer_key = [&](const std::string& key) {
    LineBatch batch;
    batch.lines = {key};
    batch.hash(hashing);
    answer(batch);
    return writer.flush();
  };
  const auto answer_lines = [&](const std::string& path) {
    for (LineReader reader({path}); reader.read(hashing, answer);) {
      if (!writer.flush()) return false;
    }
    return true;
  };

  if (!std::ranges::all_of(arguments.keys, answer_key)) return;
  for (const std::string& argument : arguments.rest) {
    if (!(names_input(argument, arguments) ? answer_lines(argument) : answer_key(argument))) return;
  }
  if (arguments.keys.empty() && arguments.rest.empty()) answer_lines("-");
}

void info(const FilterArguments& arguments) {
  const ReadOnlyFilter filter = ReadOnlyFilter::open(arguments.file);
  if (!arguments.quick) filter.verify();
  fmt::print("{}", arguments.json ? filter_json(filter) : filter_description(filter));
  warn_if_overfull(filter);
}

void merge(const FilterArguments& arguments) {
  const FileClaim claim(arguments.file);
  const auto is_output = [&](const std::string& input) {
    std::error_code missing;
    return std::filesystem::equivalent(input, arguments.file, missing);
  };
  // `merge day*.filter` names no output, and would lose the first day's keys.
  if (std::ranges::none_of(arguments.rest, is_output)) {
    require_replaceable(claim, arguments, "Name it as an input too, name another file");
  } else if (claim.is_empty()) {
    throw UsageError(printable(arguments.file) + " is named as an input, and is missing or empty");
  }
  std::optional<Bloom> merged;
  for (const std::string& path : arguments.rest) {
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
  save_and_report(*merged, claim, arguments.file);
}

}  // namespace

CLI::App& add_filter_command(CLI::App& program) {
  CLI::App& filter = *program.add_subcommand("filter", "Size, build, query, inspect and merge filter files");
  filter.require_subcommand(1);
  const auto arguments = std::make_shared<FilterArguments>();
  const auto add = [&](const char* name, void (*action)(const FilterArguments&),
                       const char* help) -> CLI::App& {
    return *filter.add_subcommand(name, help)->callback([arguments, action] { action(*arguments); });
  };
  const auto add_file = [&](CLI::App& command, const char* help) {
    command.add_option("FILE", arguments->file, help)->type_name("")->required();
  };
  const auto add_force = [&](CLI::App& command) {
    command.add_flag("--force", arguments->force, "Overwrite an existing filter, and lose its keys");
  };

  CLI::App& sizing = add("size", size, "Show how much memory each type of filter needs");
  sizing.add_option("KEYS,--capacity", arguments->flags.capacity, "Number of keys, such as 10M or 2e9")
      ->type_name("COUNT")
      ->required();
  sizing
      .add_option("RATE,--error-rate", arguments->flags.error_rate,
                  "False-positive rate, such as 1% (default: 1e-6)")
      ->type_name("RATE");

  CLI::App& building = add("build", build, "Create a filter file from a list of keys");
  add_file(building, "Filter file to write");
  building.add_option("INPUT", arguments->rest, "Files to read. With none, or -, read standard input")
      ->type_name("");
  building
      .add_option("--type", arguments->type,
                  "Type of filter. scalable grows, static is smallest, and bloom can be merged")
      ->type_name("TYPE")
      ->check(CLI::IsMember(kinds_by_name()))
      ->capture_default_str();
  arguments->flags.add_to(building, "1e-6");
  add_force(building);

  CLI::App& querying = add("query", query, "Print maybe or no for each key");
  add_file(querying, "Filter file to query");
  querying
      .add_option("INPUT", arguments->rest, "Keys, or files of keys. With none, or -, read standard input")
      ->type_name("");
  querying.add_option("--key", arguments->keys, "Query KEY, even if a file has that name")
      ->type_name("KEY")
      ->allow_extra_args(false);
  querying
      .add_option("--only", arguments->only, "Print only the input lines whose answer is ANSWER: maybe or no")
      ->type_name("ANSWER")
      ->check(CLI::IsMember({"maybe", "no"}));
  querying.add_flag("--raw", arguments->flags.raw,
                    "Do not canonicalise URLs. Needed only for files that do not record this");

  CLI::App& informing = add("info", info, "Verify a filter file and show its statistics");
  add_file(informing, "Filter file to read");
  informing.add_flag("--json", arguments->json, "Print JSON");
  informing.add_flag("--quick", arguments->quick, "Verify only the header and the length");

  CLI::App& merging = add("merge", merge, "Merge several filter files into one");
  add_file(merging, "Filter file to write. It may be one of the inputs");
  merging
      .add_option("INPUT", arguments->rest, "Two or more filters of type bloom, built with the same flags")
      ->type_name("")
      ->expected(2, -1)
      ->required();
  add_force(merging);
  return filter;
}

}  // namespace seine

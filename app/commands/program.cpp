#include <CLI/CLI.hpp>

#include "app/commands/commands.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

// CLI11 says "A subcommand is required" both of none and of a misspelt one, and names no command's help.
std::string usage_message(const CLI::App* program, const CLI::Error& error) {
  const CLI::App* command = program;
  std::string name = program->get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    name += ' ' + command->get_name();
  }
  std::string fault = error.what();
  if (command->get_require_subcommand_min() > 0) {
    const std::vector<std::string> words = command->remaining();
    if (words.empty()) return program->help();
    fault = '"' + words.front() + "\" is not a command";
  } else if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr && command->remaining_size() > 0) {
    fault = "unknown flag or argument: " + command->remaining().front();
  } else if (fault.ends_with(" missing")) {
    fault = fault.substr(0, fault.find(':')) + " needs a value";
  }
  return "seine: " + printable(fault) + "\nSee " + name + " --help.\n";
}

}  // namespace

void define_program(CLI::App& program) {
  program.name("seine")->description("A web crawler and crawl frontier that tells you what it skipped.");
  program.set_help_flag("-h,--help", "Print this help and exit");
  program.set_version_flag("--version", "seine " SEINE_VERSION, "Print the version and exit");
  program.require_subcommand(1)->failure_message(usage_message);
  add_run_commands(program);
  add_folder_commands(program);
  add_steer_command(program);
  add_extract_command(program);
  add_links_command(program);
  add_robots_command(program);
  add_dedup_command(program);
  add_rebuild_command(add_filter_command(program));
  // Last, or every command would inherit it.
  program.footer("Run `seine demo` to try it, or `seine SUBCOMMAND --help` for a command's flags.\n");
}

ExitStatus run_program(int argc, char** argv) {
  CLI::App program;
  define_program(program);
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? ExitStatus::finished : ExitStatus::usage_error;
  }
  return ExitStatus::finished;
}

}  // namespace seine

#include <CLI/CLI.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/exit.hpp"
#include "base/open_files.hpp"
#include "base/quantities.hpp"

namespace {

using seine::ExitStatus;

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
  }
  return "seine: " + seine::printable(fault) + "\nSee " + name + " --help.\n";
}

ExitStatus run(int argc, char** argv) {
  CLI::App program(seine::program_summary, "seine");
  program.set_version_flag("--version", "seine " SEINE_VERSION);
  program.require_subcommand(1);
  program.failure_message(usage_message);
  seine::add_commands(program);
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? ExitStatus::finished : ExitStatus::usage_error;
  }
  return ExitStatus::finished;
}

}  // namespace

int main(int argc, char** argv) {
  seine::raise_open_file_limit();
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const seine::Exit& exit) {
    return static_cast<int>(exit.status);
  } catch (const std::exception& error) {
    const auto [status, message] = seine::failure_of(error);
    std::cerr << "seine: " << message << '\n';
    return static_cast<int>(status);
  }
}

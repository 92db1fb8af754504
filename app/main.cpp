#include <CLI/CLI.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/exit.hpp"

namespace {

using seine::ExitStatus;

ExitStatus run(int argc, char** argv) {
  CLI::App program(seine::program_summary, "seine");
  program.set_version_flag("--version", "seine " SEINE_VERSION);
  program.require_subcommand(1);
  seine::add_commands(program);
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? ExitStatus::finished : ExitStatus::wrong_call;
  }
  return ExitStatus::finished;
}

int fail(const std::exception& error, ExitStatus status) {
  std::cerr << "seine: " << error.what() << '\n';
  return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const seine::Exit& exit) {
    return static_cast<int>(exit.status);
  } catch (const seine::WrongCall& error) {
    return fail(error, ExitStatus::wrong_call);
  } catch (const std::exception& error) {
    return fail(error, ExitStatus::failed);
  }
}

// Prints the program's commands and flags as JSON, for write_manuals.py. The text of --help would not do:
// its layout changes with CLI11's release.
#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <iostream>

#include "app/commands/commands.hpp"

namespace {

namespace json = boost::json;

json::object describe_flag(const CLI::Option& flag) {
  json::array names;
  for (const std::string& name : flag.get_snames()) names.emplace_back("-" + name);
  for (const std::string& name : flag.get_lnames()) names.emplace_back("--" + name);
  if (names.empty()) names.emplace_back(flag.get_name());
  return {{"names", names},
          {"type", flag.get_type_name()},
          {"takes_value", flag.get_items_expected_max() > 0},
          {"repeats", flag.get_expected_max() > 1},
          {"required", flag.get_required()},
          {"default", flag.get_default_str()},
          {"group", flag.get_group()},
          {"help", flag.get_description()}};
}

// CLI11 hides what has no group.
json::object describe_command(const CLI::App& command) {
  json::array flags;
  for (const CLI::Option* flag : command.get_options())
    if (!flag->get_group().empty()) flags.emplace_back(describe_flag(*flag));
  json::array commands;
  for (const CLI::App* inner : command.get_subcommands({}))
    if (!inner->get_group().empty()) commands.emplace_back(describe_command(*inner));
  return {{"name", command.get_name()},
          {"summary", command.get_description()},
          {"footer", command.get_footer()},
          {"flags", flags},
          {"commands", commands}};
}

}  // namespace

int main() try {
  CLI::App program;
  seine::define_program(program);
  std::cout << json::serialize(describe_command(program)) << '\n';
} catch (const std::exception& error) {
  std::cerr << "describe_commands: " << error.what() << '\n';
  return 1;
}

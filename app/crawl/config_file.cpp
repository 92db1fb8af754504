#include "app/crawl/config_file.hpp"

#include <CLI/CLI.hpp>
#include <set>
#include <sstream>

#include "app/exit.hpp"
#include "app/quantities.hpp"
#include "frontier/ascii.hpp"
#include "storage/text_file.hpp"

namespace seine {
namespace {

constexpr std::size_t longest_statement = 1 << 20;

// Adds a line without its comment, and counts its open brackets. CLI11 2.1 would take a "#" inside
// quotes for a comment, and cannot tell on which line a key stood.
void add_line(std::string_view line, std::string& statement, int& open_brackets) {
  char quote = 0;
  std::size_t end = 0;
  for (; end < line.size() && (quote != 0 || line[end] != '#'); ++end) {
    const char c = line[end];
    if (quote == '"' && c == '\\') {
      ++end;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      open_brackets += c == '[' ? 1 : c == ']' ? -1 : 0;
    }
  }
  if (quote != 0) throw WrongCall("a quote is not closed");
  statement += ascii::trim(line.substr(0, end));
}

CLI::ConfigItem parse_statement(std::string statement) {
  const std::size_t equals = statement.find('=');
  if (equals == std::string::npos) throw WrongCall("this is not of the form key = value");
  if (statement.ends_with(",]")) statement.erase(statement.size() - 2, 1);
  CLI::ConfigTOML toml;
  toml.comment('\n');
  std::istringstream stream(statement);
  std::vector<CLI::ConfigItem> items = toml.from_config(stream);
  if (items.size() != 1)
    throw WrongCall("unknown key \"" + printable(ascii::trim(statement.substr(0, equals))) + '"');
  if (statement.ends_with("[]")) items.front().inputs.clear();
  return items.front();
}

void apply(CLI::App& command, const CLI::ConfigItem& item, std::set<std::string>& keys) {
  std::string key = ascii::lower(item.name);
  std::replace(key.begin(), key.end(), '_', '-');
  CLI::Option* option = command.get_option_no_throw(key == "urls" ? "URL" : "--" + key);
  if (option == nullptr || key == "config" || key == "help") {
    throw WrongCall("unknown key \"" + printable(item.name) + "\"; the keys are the flags of seine " +
                    command.get_name());
  }
  if (!keys.insert(key).second) throw WrongCall(key + " is given twice; a list is written [\"a\", \"b\"]");
  if (option->count() > 0 || item.inputs.empty()) return;

  if (item.inputs.size() > 1 && option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeLast) {
    throw WrongCall(key +
                    " takes one value; put text with spaces or commas in quotes, and write 0.5 with a point");
  }
  const std::string first = ascii::lower(item.inputs.front());
  if (option->get_expected_min() == 0 && !option->get_positional() && first != "true" && first != "false") {
    throw WrongCall(key + " is true or false, not \"" + printable(first) + '"');
  }
  option->add_result(item.inputs);
  option->run_callback();
}

}  // namespace

void apply_config_file(CLI::App& command, const std::string& path) {
  std::string place = "--config";
  try {
    TextFile lines(path, "the config file");
    std::set<std::string> keys;
    std::string statement;
    int open_brackets = 0;
    while (const auto line = lines.take_line()) {
      if (statement.empty()) place = printable(path) + ", line " + std::to_string(lines.line_number());
      add_line(*line, statement, open_brackets);
      if (statement.size() > longest_statement) throw WrongCall("this is longer than 1 MiB");
      if (open_brackets > 0) continue;
      if (!statement.empty() && statement != '[' + command.get_name() + ']')
        apply(command, parse_statement(statement), keys);
      statement.clear();
    }
    if (open_brackets > 0) throw WrongCall("a list is not closed");
  } catch (const std::runtime_error& error) {
    throw WrongCall(place + ": " + error.what());
  }
}

}  // namespace seine

// Each function adds one command, with its flags and its action, to the program.
// An action that returns has finished; app/exit.hpp has the other ways to end.
#pragma once

namespace CLI {
class App;
}

namespace seine {

void add_crawl_command(CLI::App& program);
void add_demo_command(CLI::App& program);
void add_serve_command(CLI::App& program);
void add_folder_commands(CLI::App& program);  // stats, explain, export, cat, forget and repair
void add_links_command(CLI::App& program);
void add_robots_command(CLI::App& program);
void add_dedup_command(CLI::App& program);
// Returns `filter`, which holds the commands on filter files.
CLI::App& add_filter_command(CLI::App& program);
void add_rebuild_command(CLI::App& filter);

// The program, its manual pages and its shell completion are all made from these two.
constexpr const char* program_summary = "A web crawler and crawl frontier that says what it skipped.";

inline void add_commands(CLI::App& program) {
  add_crawl_command(program);
  add_demo_command(program);
  add_serve_command(program);
  add_folder_commands(program);
  add_links_command(program);
  add_robots_command(program);
  add_dedup_command(program);
  add_rebuild_command(add_filter_command(program));
}

}  // namespace seine

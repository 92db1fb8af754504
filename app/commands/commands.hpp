// Each function adds commands, with their flags and actions, to the program.
// An action that returns has finished; app/exit.hpp has the other ways to end.
#pragma once

#include "app/exit.hpp"

namespace CLI {
class App;
}

namespace seine {

void add_run_commands(CLI::App& program);     // crawl, demo, serve and check
void add_folder_commands(CLI::App& program);  // stats, explain, export, cat, forget, backup and repair
void add_steer_command(CLI::App& program);
void add_extract_command(CLI::App& program);
void add_links_command(CLI::App& program);
void add_robots_command(CLI::App& program);
void add_dedup_command(CLI::App& program);
// Returns `filter`, which holds the commands on filter files.
CLI::App& add_filter_command(CLI::App& program);
void add_rebuild_command(CLI::App& filter);

// Adds all of them. The program, its manual pages and its shell completion are made from this.
void define_program(CLI::App& program);
// Parses the command line and runs its command.
ExitStatus run_program(int argc, char** argv);

}  // namespace seine

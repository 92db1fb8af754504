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
void add_folder_commands(CLI::App& program);  // stats, explain, export, cat and forget
void add_links_command(CLI::App& program);
void add_robots_command(CLI::App& program);
void add_dedup_command(CLI::App& program);
// Returns `filter`, which holds the commands on filter files.
CLI::App& add_filter_command(CLI::App& program);
void add_rebuild_command(CLI::App& filter);

}  // namespace seine

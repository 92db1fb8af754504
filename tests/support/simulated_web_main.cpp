// The simulated web as a program, for tests and benchmarks.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <limits>

#include "base/quantities.hpp"
#include "server/simulator/simulator.hpp"

namespace {

using seine::SimulatedSite;
using seine::SimulatedWebOptions;

void serve(const SimulatedWebOptions& options) {
  const seine::SimulatedWeb web(options);
  for (const std::string& seed : web.seeds()) std::cout << seed << '\n';
  std::cout << std::endl;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

void list(const SimulatedWebOptions& options) {
  const SimulatedSite site(options);
  for (std::uint32_t host = 0; host < options.hosts; ++host) {
    const std::string origin = site.origin(host);
    site.for_each_target([&](const std::string& target) { std::cout << origin << target << '\n'; });
  }
}

void write(const SimulatedWebOptions& options, const std::filesystem::path& folder) {
  const SimulatedSite site(options);
  for (std::uint32_t host = 0; host < options.hosts; ++host) {
    site.for_each_target([&](const std::string& target) {
      const SimulatedSite::Reply reply = site.get(host, target);
      if (reply.status != 200) return;
      const auto file =
          folder / SimulatedSite::address(host) / (target == "/" ? "index.html" : target.substr(1));
      std::filesystem::create_directories(file.parent_path());
      if (!(std::ofstream(file) << reply.body << std::flush)) {
        throw std::runtime_error("cannot write " + file.string());
      }
    });
  }
}

int run(int argc, char** argv) {
  CLI::App program("Prints its seeds and an empty line, then serves until its standard input closes.");
  const auto add_duration = [&](const char* flag, std::chrono::microseconds& value, const char* help) {
    program.add_option_function<std::string>(
        flag, [flag, &value](const std::string& text) { value = seine::parse_duration(flag, text); }, help);
  };
  SimulatedWebOptions options;
  std::string log;
  std::string folder;
  bool only_list = false;
  program.option_defaults()->always_capture_default();
  program.add_option("--hosts", options.hosts, "Each has a loopback address of its own");
  program.add_option("--pages-per-host", options.pages_per_host);
  program.add_option("--links-per-page", options.links_per_page);
  program.add_option("--page-bytes", options.page_bytes);
  program.add_option("--cross-host-share", options.cross_host_share, "The share of links to other hosts");
  add_duration("--latency", options.latency, "How long every reply takes, such as 0.2 or 200ms");
  program.add_option("--seed", options.seed, "Decides the links and the text");
  auto* quirks = program.add_flag("--quirks", options.quirks, "Redirects, broken links, robots.txt and more");
  add_duration("--crawl-delay", options.crawl_delay, "With --quirks, what the second host asks for");
  add_duration("--slow-host-latency", options.slow_host_latency, "With --quirks, what the third host adds");
  program.add_option("--log", log, "Gets a line per request: arrival, reply, host, target, status");
  auto* port = program.add_option("--port", options.port, "0 takes any that is free");
  auto* listing =
      program.add_flag("--list", only_list, "Only print every URL that a right crawl fetches")->needs(port);
  program.add_option("--write", folder, "Only write the pages to FOLDER/ADDRESS/, for another server")
      ->needs(port)
      ->excludes(quirks, listing);
  CLI11_PARSE(program, argc, argv);

  if (!log.empty()) options.log = log;
  if (only_list) {
    list(options);
  } else if (!folder.empty()) {
    write(options, folder);
  } else {
    serve(options);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "simulated_web: " << error.what() << '\n';
    return 1;
  }
}

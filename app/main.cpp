#include <iostream>

#include "app/commands/commands.hpp"
#include "base/open_files.hpp"

int main(int argc, char** argv) {
  seine::raise_open_file_limit();
  try {
    return static_cast<int>(seine::run_program(argc, argv));
  } catch (const seine::Exit& exit) {
    return static_cast<int>(exit.status);
  } catch (const std::exception& error) {
    const auto [status, message] = seine::failure_of(error);
    std::cerr << "seine: " << message << '\n';
    return static_cast<int>(status);
  }
}

#ifdef SEINE_MIMALLOC
#include <mimalloc.h>
#endif

#include <iostream>

#include "app/commands/commands.hpp"
#include "base/open_files.hpp"

int main(int argc, char** argv) {
  seine::raise_open_file_limit();
#ifdef SEINE_MIMALLOC
  // Batches come and go ten times a second. By default their memory would go back to the kernel in between.
  constexpr long keep_free_memory_ms = 250;
#if MI_MALLOC_VERSION >= 212
  mi_option_set(mi_option_purge_delay, keep_free_memory_ms);
#else
  mi_option_set(mi_option_decommit_delay, keep_free_memory_ms);
#endif
#endif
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

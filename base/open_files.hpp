// The limit on the files that this process may have open.
#pragma once

#include <cstddef>

namespace seine {

std::size_t open_file_limit();
// Raises it as far as an ordinary user may. That is for a program to do, and never for a library.
void raise_open_file_limit();

}  // namespace seine

#pragma once

#include "base/text_file.hpp"

namespace seine {

// Throws UsageError, with advice, if the file starts as an archive, a document or anything else but a list.
void refuse_other_formats(TextFile& file);

}  // namespace seine

#pragma once

#include "app/exit.hpp"
#include "app/settings/settings.hpp"

namespace seine {

// Serves until a signal asks it to stop.
ExitStatus run_service(const CrawlSettings&);

}  // namespace seine

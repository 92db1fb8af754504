seine_library(seine_frontier)
target_link_libraries(seine_frontier
  PUBLIC seine::filters seine_storage Threads::Threads
  PRIVATE ICU::uc PkgConfig::psl PkgConfig::re2)

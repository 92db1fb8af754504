seine_library(seine_frontier)
target_link_libraries(seine_frontier
  PUBLIC seine::filters seine_storage Threads::Threads
  PRIVATE Boost::url ICU::uc PkgConfig::psl PkgConfig::re2)

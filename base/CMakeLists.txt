seine_library(seine_base)
target_link_libraries(seine_base PUBLIC Boost::headers PRIVATE ICU::uc PkgConfig::re2 ZLIB::ZLIB spdlog::spdlog)
# On its own, so that the frontier's shared library does not come to need spdlog.
set_source_files_properties(quantities.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

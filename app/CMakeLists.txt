seine_library(seine_app)
target_link_libraries(seine_app
  PUBLIC seine_server CLI11::CLI11
  PRIVATE Boost::json CURL::libcurl OpenSSL::Crypto TBB::tbb ICU::uc ZLIB::ZLIB PkgConfig::re2 PkgConfig::zip
    tomlplusplus::tomlplusplus plain::csv)

add_executable(seine main.cpp)
target_link_libraries(seine PRIVATE seine_app)
# A page is allocated on one thread and freed on another, at which glibc's malloc is slow. The libraries leave
# that choice to their users, and a sanitizer brings its own.
if(NOT SEINE_SANITIZE)
  target_link_libraries(seine PRIVATE mimalloc)
  target_compile_definitions(seine PRIVATE SEINE_MIMALLOC)
endif()

if(SEINE_TESTS OR SEINE_BENCH)
  add_executable(simulated_web ${PROJECT_SOURCE_DIR}/tests/support/simulated_web_main.cpp)
  target_link_libraries(simulated_web PRIVATE seine_server CLI11::CLI11)
  # CLI11 is slow to optimise, and the serving is done in the library.
  target_compile_options(simulated_web PRIVATE -O0)
endif()

seine_library(seine_app)
target_compile_definitions(seine_app PUBLIC SEINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(seine_app
  PUBLIC seine_crawler CLI11::CLI11 spdlog::spdlog
  PRIVATE Boost::json CURL::libcurl OpenSSL::Crypto TBB::tbb ICU::uc ZLIB::ZLIB plain::csv PkgConfig::re2
    tomlplusplus::tomlplusplus PkgConfig::prometheus)

# The dashboard's page is put together while configuring, so that clang-tidy finds it in a folder that was
# never built.
set(bundler ${CMAKE_CURRENT_SOURCE_DIR}/dashboard/bundle.py)
file(GLOB page_files CONFIGURE_DEPENDS dashboard/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bundler} ${page_files} ${SEINE_CHART_JS})
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${SEINE_PYTHON} ${bundler} ${SEINE_CHART_JS} ${CMAKE_CURRENT_BINARY_DIR}/generated/dashboard_page.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/openapi.json)
file(READ http/openapi.json openapi)
file(CONFIGURE OUTPUT generated/openapi.inc CONTENT "R\"json(@openapi@)json\"" @ONLY)
target_include_directories(seine_app PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(seine main.cpp)
target_link_libraries(seine PRIVATE seine_app)
# A page is allocated on one thread and freed on another, at which glibc's malloc is slow. The libraries leave
# that choice to their users, and a sanitizer brings its own.
if(NOT SEINE_SANITIZE)
  target_link_libraries(seine PRIVATE mimalloc)
endif()

if(SEINE_TESTS OR SEINE_BENCH)
  add_executable(simulated_web ${PROJECT_SOURCE_DIR}/tests/support/simulated_web_main.cpp)
  target_link_libraries(simulated_web PRIVATE seine_app)
  # CLI11 is slow to optimise, and the serving is done in the library.
  target_compile_options(simulated_web PRIVATE -O0)
endif()

if(SEINE_FUZZ)
  # tests/fuzz/NAME_fuzz.cpp becomes the target NAME_fuzz.
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzz.cpp)
  foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE seine_fuzzed -fsanitize=fuzzer)
  endforeach()
  # The parsers alone, so that a fuzzer does not wait for the rest of the program to compile.
  file(GLOB parsers CONFIGURE_DEPENDS
    ../base/*.cpp ../frontier/url/*.cpp ../crawler/parse/*/*.cpp ../crawler/robots/*.cpp ../crawler/seeds/*.cpp
    ../crawler/extract/*.cpp ../server/resp/request_parser.cpp ../frontier/admission/link_pattern.cpp ../frontier/admission/url_date.cpp)
  add_library(seine_fuzzed STATIC ${parsers})
  seine_unity(seine_fuzzed)
  target_include_directories(seine_fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(seine_fuzzed PUBLIC seine::filters character_references Boost::json Boost::url EXPAT::EXPAT ICU::uc
    ZLIB::ZLIB plain::modest
    PkgConfig::brotli PkgConfig::deflate PkgConfig::psl PkgConfig::re2 PkgConfig::zstd plain::csv spdlog::spdlog)
  return()
endif()

find_package(Catch2 REQUIRED)
add_library(test_support STATIC support/catch_main.cpp)
# Under sanitizers too: optimising Catch2 itself takes a minute there.
set_source_files_properties(support/catch_main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC SEINE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC Catch2::Catch2 Threads::Threads)
if(SEINE_SANITIZE)
  target_compile_definitions(test_support PUBLIC SEINE_SANITIZED)
else()
  # Catch2's macros take several times longer to optimise than the tests take to run.
  target_compile_options(test_support PUBLIC -O0)
endif()

# One program, NAME_tests, of every source in FOLDER, linked to the libraries that follow.
function(seine_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE test_support ${ARGN})
    seine_unity(${name}_tests)
    add_test(NAME ${name} COMMAND ${name}_tests)
  endif()
endfunction()

pkg_check_modules(gumbo REQUIRED IMPORTED_TARGET gumbo)
pkg_check_modules(brotlienc REQUIRED IMPORTED_TARGET libbrotlienc)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/filters/CMakeLists.txt)
  add_subdirectory(filters)
endif()
seine_tests(base base seine_base ZLIB::ZLIB)
seine_tests(storage storage seine_frontier plain::rocksdb)
seine_tests(url frontier/url seine_frontier Boost::url)
seine_tests(blocklist frontier/admission/blocklist seine_frontier ZLIB::ZLIB)
seine_tests(frontier frontier seine_frontier plain::rocksdb)
add_test(NAME frontier_on_redis COMMAND frontier_tests)
set_tests_properties(frontier_on_redis PROPERTIES ENVIRONMENT SEINE_TEST_STORE=redis)
seine_tests(html crawler/parse/html seine_crawler PkgConfig::gumbo)
seine_tests(robots crawler/robots seine_crawler ZLIB::ZLIB)
seine_tests(sitemap crawler/parse/sitemap seine_crawler ZLIB::ZLIB)
seine_tests(coding crawler/parse/coding seine_crawler ZLIB::ZLIB PkgConfig::brotlienc PkgConfig::zstd)
seine_tests(fetch crawler/fetch seine_crawler CURL::libcurl)
seine_tests(warc crawler/warc seine_crawler Boost::json ZLIB::ZLIB)
seine_tests(render crawler/render seine_crawler Boost::json)
seine_tests(crawler crawler seine_crawler)
seine_tests(seeds crawler/seeds seine_crawler ZLIB::ZLIB)
seine_tests(http server/http seine_server)
seine_tests(dashboard server/dashboard seine_server Boost::json)
seine_tests(resp server/resp seine_server)
seine_tests(server server seine_server)

find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
# These tests mostly wait for delays and timeouts, so more of them run at once than there are cores.
add_test(NAME commands COMMAND ${PYTEST} -q -p no:cacheprovider --numprocesses 6 ${CMAKE_CURRENT_SOURCE_DIR}/commands)
set_tests_properties(commands PROPERTIES ENVIRONMENT SEINE_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1800 COST 1000)

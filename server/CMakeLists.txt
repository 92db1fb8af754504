seine_library(seine_server)
target_compile_definitions(seine_server PUBLIC SEINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(seine_server
  PUBLIC seine_crawler spdlog::spdlog
  PRIVATE Boost::json Boost::url OpenSSL::SSL ${CMAKE_DL_LIBS} ICU::uc ZLIB::ZLIB PkgConfig::re2 PkgConfig::prometheus)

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
target_include_directories(seine_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

include(GNUInstallDirs)
file(RELATIVE_PATH program_to_modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/seine)
file(CONFIGURE OUTPUT generated/module_paths.inc CONTENT [[
constexpr const char* grpc_module = "@CMAKE_SHARED_MODULE_PREFIX@seine_grpc@CMAKE_SHARED_MODULE_SUFFIX@";
constexpr const char* program_to_modules = "@program_to_modules@";
]] @ONLY)
if(SEINE_GRPC)
  add_subdirectory(grpc/module)
endif()

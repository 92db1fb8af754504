# The filters are a project of their own. They need only xxHash's header, and that only to build.
cmake_minimum_required(VERSION 3.22)
project(seine_filters VERSION 0.1.0 DESCRIPTION "Bloom and cuckoo filters for many threads" LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  message(FATAL_ERROR "xxhash.h is missing. Install xxHash 0.8 or later (on Debian: libxxhash-dev).")
endif()

set(headers
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(seine_filters STATIC ${sources})
add_library(seine::filters ALIAS seine_filters)
target_compile_features(seine_filters PUBLIC cxx_std_20)
target_include_directories(seine_filters PUBLIC ${headers})
target_include_directories(seine_filters SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(seine_filters PUBLIC -pthread)
# Most of a source's compile time goes to library headers, so all are compiled as one unit.
option(SEINE_UNITY "Compile the sources of a folder as one unit" ON)
set_target_properties(seine_filters PROPERTIES EXPORT_NAME filters POSITION_INDEPENDENT_CODE ON
  UNITY_BUILD ${SEINE_UNITY} UNITY_BUILD_BATCH_SIZE 0)

add_library(seine_filters_c SHARED c/filters.cpp)
add_library(seine::filters_c ALIAS seine_filters_c)
target_link_libraries(seine_filters_c PRIVATE seine_filters)
target_include_directories(seine_filters_c INTERFACE ${headers})
set_target_properties(seine_filters_c PROPERTIES EXPORT_NAME filters_c VERSION ${PROJECT_VERSION} SOVERSION 0)
if(NOT APPLE)
  target_link_options(seine_filters_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map")
endif()

# A project that adds this folder may choose no optimisation at all, which makes a filter many times slower.
if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  foreach(target seine_filters seine_filters_c)
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>)
  endforeach()
endif()

# `cmake --install BUILD --component filters` installs these alone.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME filters)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/seine)
install(TARGETS seine_filters seine_filters_c EXPORT seineFiltersTargets)
install(DIRECTORY include/seine TYPE INCLUDE)
install(EXPORT seineFiltersTargets NAMESPACE seine:: DESTINATION ${package_folder})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(seineConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/seineConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/seineConfigVersion.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/seine-filters.pc.in seine-filters.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/seine-filters.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

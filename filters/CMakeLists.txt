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

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(seine_filters STATIC ${sources})
add_library(seine::filters ALIAS seine_filters)
target_compile_features(seine_filters PUBLIC cxx_std_20)
target_include_directories(seine_filters PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(seine_filters SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_target_properties(seine_filters PROPERTIES EXPORT_NAME filters POSITION_INDEPENDENT_CODE ON)

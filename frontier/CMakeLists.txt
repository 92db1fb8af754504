seine_library(seine_frontier)
target_link_libraries(seine_frontier
  PUBLIC seine::filters seine_storage Threads::Threads
  PRIVATE Boost::url ICU::uc PkgConfig::psl PkgConfig::re2 TBB::tbb)
target_include_directories(seine_frontier PUBLIC include)
# The shared library compiles this file again, and must not get the first copy along with its neighbours.
set_source_files_properties(library/frontier.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# What is installed is a shared library, so that its users need none of ours to link, and see no name but
# seine::Frontier. Its structs may grow from one minor release to the next.
include(GNUInstallDirs)
foreach(part seine_frontier seine_storage seine_base)
  set_target_properties(${part} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()
add_library(seine_frontier_shared SHARED library/frontier.cpp)
add_library(seine::frontier ALIAS seine_frontier_shared)
target_link_libraries(seine_frontier_shared PRIVATE seine_frontier)
target_compile_features(seine_frontier_shared INTERFACE cxx_std_17)
target_include_directories(seine_frontier_shared INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(seine_frontier_shared PROPERTIES EXPORT_NAME frontier OUTPUT_NAME seine_frontier
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT APPLE)
  target_link_options(seine_frontier_shared PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map")
endif()

# The filters install the package's seineConfig.cmake.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME frontier)
install(TARGETS seine_frontier_shared EXPORT seineFrontierTargets)
install(DIRECTORY include/seine TYPE INCLUDE)
install(EXPORT seineFrontierTargets NAMESPACE seine:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/seine)

file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(library/seine-frontier.pc.in seine-frontier.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/seine-frontier.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

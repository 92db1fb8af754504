add_executable(filter_bench filter_bench.cpp)
target_link_libraries(filter_bench PRIVATE seine::filters Threads::Threads filter_bench_peers)

add_executable(filter_scale_bench filter_scale_bench.cpp)
target_include_directories(filter_scale_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(filter_scale_bench PRIVATE seine::filters Threads::Threads)

# The peers get every advantage that a compiler can give; seine is built as it ships.
add_library(filter_bench_peers STATIC peers.cpp)
target_include_directories(filter_bench_peers PUBLIC ${PROJECT_SOURCE_DIR})
# GCC 12 warns, wrongly, about its own AVX-512 headers.
target_compile_options(filter_bench_peers PRIVATE -O3 -march=native -Wno-uninitialized
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

set(SEINE_PEER_BOOST "" CACHE PATH "Headers of Boost 1.90 or later, for the filter benchmark's peers")
if(SEINE_PEER_BOOST)
  target_include_directories(filter_bench_peers SYSTEM PRIVATE ${SEINE_PEER_BOOST})
else()
  target_link_libraries(filter_bench_peers PRIVATE Boost::headers)
endif()

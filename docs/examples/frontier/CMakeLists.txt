# A project of its own. Copy this directory anywhere, and configure it with -DCMAKE_PREFIX_PATH=<where seine is>.
cmake_minimum_required(VERSION 3.22)
project(frontier_example LANGUAGES CXX)

find_package(seine REQUIRED)
find_package(CURL REQUIRED)

add_executable(small_crawler small_crawler.cpp)
target_link_libraries(small_crawler PRIVATE seine::frontier CURL::libcurl)

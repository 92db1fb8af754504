# A project of its own. Copy this directory anywhere, and configure it with -DCMAKE_PREFIX_PATH=<where seine is>.
cmake_minimum_required(VERSION 3.22)
project(filter_examples LANGUAGES C CXX)

find_package(seine REQUIRED)

add_executable(user_names user_names.cpp)
target_link_libraries(user_names PRIVATE seine::filters)

add_executable(seen seen.c)
target_link_libraries(seen PRIVATE seine::filters_c)

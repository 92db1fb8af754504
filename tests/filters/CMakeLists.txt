seine_tests(filters . seine::filters seine::filters_c)

# Its tests build this outside the checkout. The target tells clang-tidy how to read it as C.
add_executable(seen_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/filters/seen.c)
target_link_libraries(seen_example PRIVATE seine::filters_c)

# pip builds the Python module. This target puts it under our warnings, and tells clang-tidy how to read it.
pkg_check_modules(python REQUIRED IMPORTED_TARGET python3)
add_library(python_module OBJECT ${PROJECT_SOURCE_DIR}/filters/python/module.cpp
  ${PROJECT_SOURCE_DIR}/filters/python/urls_module.cpp)
target_include_directories(python_module PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(python_module PRIVATE seine::filters PkgConfig::python ICU::uc)

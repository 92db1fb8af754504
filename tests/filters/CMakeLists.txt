seine_tests(filters . seine::filters seine::filters_c)

# Its tests build this outside the checkout. The target tells clang-tidy how to read it as C.
add_executable(seen_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/filters/seen.c)
target_link_libraries(seen_example PRIVATE seine::filters_c)

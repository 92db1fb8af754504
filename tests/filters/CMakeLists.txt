seine_tests(filters . seine::filters seine::filters_c)
target_include_directories(filters_tests SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

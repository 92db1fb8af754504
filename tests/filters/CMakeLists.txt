seine_tests(filters . seine::filters seine::filters_c)

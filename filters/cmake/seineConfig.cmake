include("${CMAKE_CURRENT_LIST_DIR}/seineFiltersTargets.cmake")

include("${CMAKE_CURRENT_LIST_DIR}/seineFiltersTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/seineFrontierTargets.cmake" OPTIONAL)

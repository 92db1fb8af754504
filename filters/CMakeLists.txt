add_library(seine_filters INTERFACE)
add_library(seine::filters ALIAS seine_filters)

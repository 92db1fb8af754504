# Writes the table that crawler/parse/html/character_references.cpp includes. This happens while configuring, so
# that clang-tidy finds the table in a folder that was never built.
find_program(SEINE_PYTHON python3 REQUIRED)
set(script ${CMAKE_CURRENT_LIST_DIR}/character_references.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
execute_process(COMMAND ${SEINE_PYTHON} ${script} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/character_references.inc CONTENT "${table}" @ONLY)

add_library(character_references INTERFACE)
target_include_directories(character_references INTERFACE ${PROJECT_BINARY_DIR}/generated)

# Installs the component `program`, and describes the Debian package. The components `filters` and
# `frontier` are installed by their own folders.
include(GNUInstallDirs)

add_executable(describe_commands describe_commands.cpp)
target_link_libraries(describe_commands PRIVATE seine_app Boost::json)
# CLI11 is slow to optimise, and this runs once.
target_compile_options(describe_commands PRIVATE -O0)

set(manuals ${CMAKE_CURRENT_BINARY_DIR}/manuals)
file(GLOB writers CONFIGURE_DEPENDS *.py)
add_custom_command(OUTPUT ${manuals}/man1/seine.1.gz
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manuals}
  COMMAND describe_commands > commands.json
  COMMAND ${SEINE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_manuals.py commands.json ${PROJECT_VERSION} ${manuals}
  DEPENDS describe_commands ${writers}
  COMMENT "Writing the manual pages and the shell completion")

# Builds all that is installed, and no test.
add_custom_target(installed ALL DEPENDS ${manuals}/man1/seine.1.gz)
add_dependencies(installed seine seine_filters seine_filters_c seine_frontier_shared)
if(SEINE_GRPC)
  add_dependencies(installed seine_grpc)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data ${CMAKE_INSTALL_DATADIR})
set(doc ${data}/doc/seine)
install(TARGETS seine)
install(DIRECTORY ${manuals}/man1 TYPE MAN)
install(FILES ${manuals}/seine DESTINATION ${data}/bash-completion/completions)
install(FILES ${manuals}/seine.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES ${manuals}/_seine DESTINATION ${data}/zsh/site-functions)
install(FILES seine.service DESTINATION lib/systemd/system)
install(DIRECTORY ../../configs DESTINATION ${data}/seine)

# The docs keep their places from the repository, so that their links hold.
file(CREATE_LINK ../../seine/configs ${CMAKE_CURRENT_BINARY_DIR}/configs SYMBOLIC)
install(FILES ../../README.md ../../CHANGELOG.md ../../CONTRIBUTING.md ../../LICENSE copyright
  ${CMAKE_CURRENT_BINARY_DIR}/configs DESTINATION ${doc})
install(DIRECTORY ../../docs DESTINATION ${doc} PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)

include(debian/package.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The seine project <seine@example.invalid>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "web crawler and crawl frontier")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
seine crawls politely, carries on after a crash, and accounts for every link
that it skipped. It also serves its frontier and its Bloom filters to other
crawlers. The package holds the program, and the C and C++ libraries with
their headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)

# dpkg-shlibdeps finds the libraries. libcurl and libpsl only recommend the data that they read.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, publicsuffix, init-system-helpers (>= 1.52)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "redis-server, chromium-headless-shell | chromium")

set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

# A plain `cmake --install` leaves these out. Debian's zsh does not look where others do.
install(FILES ${manuals}/_seine DESTINATION ${data}/zsh/vendor-completions COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES debian/lintian-overrides RENAME seine DESTINATION ${data}/lintian/overrides
  COMPONENT debian EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} seine ALL / ${PROJECT_BINARY_DIR} seine debian /)

include(CPack)

find_package(LibXml2 REQUIRED)
pkg_check_modules(gumbo REQUIRED IMPORTED_TARGET gumbo)

add_executable(scan_bench scan_bench.cpp)
target_link_libraries(scan_bench PRIVATE seine_crawler LibXml2::LibXml2 PkgConfig::gumbo)

add_executable(scan_check scan_check.cpp)
target_link_libraries(scan_check PRIVATE seine_crawler PkgConfig::gumbo)

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(mimalloc CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto SSL)
find_package(spdlog CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(tomlplusplus 3 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(brotli REQUIRED IMPORTED_TARGET libbrotlidec)
pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(psl REQUIRED IMPORTED_TARGET libpsl)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# libcsv and Modest ship no package file, hiredis's differs by release, and RocksDB's asks for packages that only
# its static library needs.
function(seine_find_plain name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(plain::${name} UNKNOWN IMPORTED)
  set_target_properties(plain::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
seine_find_plain(csv csv.h)
seine_find_plain(hiredis hiredis/hiredis.h)
seine_find_plain(modest myhtml/api.h)
seine_find_plain(rocksdb rocksdb/db.h)

find_file(SEINE_CHART_JS NAMES chart.umd.js chart.min.js
  PATH_SUFFIXES share/javascript/chart.js lib/node_modules/chart.js/dist DOC "Chart.js 3 or 4, as one script")
if(NOT SEINE_CHART_JS)
  message(FATAL_ERROR "The dashboard needs Chart.js 3 or 4. Install libjs-chart.js, or run "
    "`npm install --global chart.js`, or name its script with -DSEINE_CHART_JS=FILE.")
endif()

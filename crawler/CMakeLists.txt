seine_library(seine_crawler)
target_link_libraries(seine_crawler
  PUBLIC seine_frontier
  PRIVATE Boost::json Boost::url CURL::libcurl EXPAT::EXPAT ICU::uc OpenSSL::Crypto ZLIB::ZLIB
          PkgConfig::brotli PkgConfig::cares PkgConfig::deflate PkgConfig::isal PkgConfig::re2 PkgConfig::zstd
          spdlog::spdlog character_references plain::csv plain::modest)

# The scripts that run in a page become string literals while configuring, so that clang-tidy finds them in a
# folder that was never built.
foreach(name prepare step styles)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS render/page/${name}.js)
  file(READ render/page/${name}.js script)
  file(CONFIGURE OUTPUT generated/render_${name}.inc CONTENT "R\"script(@script@)script\"" @ONLY)
endforeach()
target_include_directories(seine_crawler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

seine_library(seine_crawler)
target_link_libraries(seine_crawler
  PUBLIC seine_frontier
  PRIVATE Boost::json Boost::url CURL::libcurl EXPAT::EXPAT ICU::uc OpenSSL::Crypto ZLIB::ZLIB
          PkgConfig::brotli PkgConfig::cares PkgConfig::deflate PkgConfig::isal PkgConfig::re2 PkgConfig::zstd
          spdlog::spdlog character_references plain::csv plain::modest)

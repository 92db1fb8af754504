seine_library(seine_storage)
target_link_libraries(seine_storage PUBLIC seine_base PRIVATE Boost::url OpenSSL::SSL PkgConfig::zstd
  plain::hiredis plain::rocksdb)

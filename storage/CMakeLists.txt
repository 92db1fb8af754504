seine_library(seine_storage)
target_link_libraries(seine_storage PUBLIC Boost::headers
  PRIVATE Boost::url ICU::uc OpenSSL::Crypto ZLIB::ZLIB plain::hiredis plain::rocksdb)

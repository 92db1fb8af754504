seine_library(seine_storage)
target_link_libraries(seine_storage PUBLIC Boost::headers PRIVATE ICU::uc ZLIB::ZLIB plain::rocksdb)

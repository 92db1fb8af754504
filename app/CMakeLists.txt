seine_library(seine_app)
target_compile_definitions(seine_app PUBLIC SEINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(seine_app
  PUBLIC seine_crawler CLI11::CLI11 spdlog::spdlog
  PRIVATE Boost::json ICU::uc ZLIB::ZLIB plain::csv)

add_executable(seine main.cpp)
target_link_libraries(seine PRIVATE seine_app)

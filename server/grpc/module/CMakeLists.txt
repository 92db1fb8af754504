# By pkg-config, since Debian's CMake package for gRPC asks for the plug-ins of every language.
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++ protobuf)
find_program(SEINE_PROTOC protoc REQUIRED)
find_program(SEINE_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

# The sources are generated while configuring, so that clang-tidy finds them in a folder that was never built.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS urlfrontier.proto)
if(${CMAKE_CURRENT_SOURCE_DIR}/urlfrontier.proto IS_NEWER_THAN ${generated}/urlfrontier.grpc.pb.cc
   OR ${SEINE_PROTOC} IS_NEWER_THAN ${generated}/urlfrontier.grpc.pb.cc)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND_ERROR_IS_FATAL ANY WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${SEINE_PROTOC} --plugin=protoc-gen-grpc=${SEINE_GRPC_PLUGIN} --cpp_out=${generated}
      --grpc_out=${generated} urlfrontier.proto)
endif()

add_library(seine_urlfrontier STATIC ${generated}/urlfrontier.pb.cc ${generated}/urlfrontier.grpc.pb.cc)
target_include_directories(seine_urlfrontier SYSTEM PUBLIC ${generated})
target_link_libraries(seine_urlfrontier PUBLIC PkgConfig::grpc)
target_compile_options(seine_urlfrontier PRIVATE -w)
# It only passes each call on, and has every kind of client, which would take a minute to optimise.
set_source_files_properties(${generated}/urlfrontier.grpc.pb.cc PROPERTIES COMPILE_OPTIONS -O0)

add_library(seine_grpc MODULE service.cpp)
target_include_directories(seine_grpc PRIVATE $<TARGET_PROPERTY:seine_frontier,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(seine_grpc PRIVATE seine_urlfrontier Boost::headers)
target_link_options(seine_grpc PRIVATE LINKER:--no-undefined)
set_target_properties(seine_grpc seine_urlfrontier PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS seine_grpc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/seine COMPONENT program)
install(FILES urlfrontier.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/seine COMPONENT program)

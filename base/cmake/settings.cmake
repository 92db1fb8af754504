if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# What is installed still finds the libraries that are not the system's, such as those of a conda environment.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overlaps that are none in std::string's operator+ (its bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC takes a source that a unity build includes for a header, and then objects to its private types.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # `#pragma GCC unroll` is a hint, and newer Clangs warn when they do not take it.
  add_compile_options(-Wno-pass-failed)
endif()
if(SEINE_WERROR)
  add_compile_options(-Werror)
endif()
if(SEINE_SANITIZE)
  add_compile_options(-fsanitize=${SEINE_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -UNDEBUG)
  add_link_options(-fsanitize=${SEINE_SANITIZE})
endif()
if(SEINE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Most of a source's compile time goes to library headers, so the sources of a folder are compiled as one unit.
# Their private names must therefore differ within the folder.
function(seine_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SEINE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    get_filename_component(folder ${path} DIRECTORY)
    string(REPLACE "/" "_" group ${folder})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# One static library of every source below the calling folder. Private headers are included by
# their path from the top of the repository.
function(seine_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(app/main\\.cpp|app/packaging/[^/]*|server/grpc/module/[^/]*)$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  seine_unity(${name})
endfunction()

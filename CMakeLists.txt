cmake_minimum_required(VERSION 3.25)
project(Deltaic VERSION 0.1.0 LANGUAGES CXX)

if(SKBUILD)
  set(DELTAIC_PYTHON ON CACHE BOOL "")
endif()
option(DELTAIC_PYTHON "Build the Python module" OFF)
option(DELTAIC_TESTS "Build the C++ tests" OFF)
option(DELTAIC_WERROR "Make compiler warnings errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${CCACHE}")
endif()

if(DELTAIC_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.10 COMPONENTS Interpreter)
endif()
include(cmake/Dependencies.cmake)

# What every target of the project compiles with.
add_library(deltaic_internal INTERFACE)
target_include_directories(deltaic_internal INTERFACE src)
target_link_libraries(deltaic_internal INTERFACE fmt::fmt)
target_compile_options(deltaic_internal INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${DELTAIC_WERROR}>:-Werror>
  # GCC 12 reports these falsely inside std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)

set(layers base protocol net storage format log data files engine ops catalog sql api connect adbc cli)
list(TRANSFORM layers REPLACE ".+" "src/\\0/*.cc")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layers})

add_library(deltaic SHARED ${sources})
add_library(Deltaic::deltaic ALIAS deltaic)
target_compile_features(deltaic PUBLIC cxx_std_20)
target_include_directories(deltaic SYSTEM PRIVATE "${CURL_INCLUDE_DIR}" "${OPENSSL_INCLUDE_DIR}"
  "${RDKAFKA_INCLUDE_DIR}" "${ADBC_INCLUDE_DIR}" "${HTTPLIB_INCLUDE_DIR}")
target_compile_options(deltaic PRIVATE -fno-semantic-interposition)
target_link_options(deltaic PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined)
target_include_directories(deltaic PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# simdjson comes before Parquet, whose library exports the symbols of another simdjson version.
target_link_libraries(deltaic
  PRIVATE simdjson::simdjson roaring::roaring CLI11::CLI11 Parquet::parquet_shared duckdb_api
          libedit pugixml::pugixml yaml-cpp::yaml-cpp libdeflate::libdeflate_shared
          deltaic_internal Threads::Threads ${CMAKE_DL_LIBS}
  PUBLIC Arrow::arrow_shared)
# No time is spent in these, and they compile in much less.
file(GLOB cold_sources src/adbc/*.cc src/catalog/*.cc src/cli/*.cc src/net/*.cc src/sql/*.cc
  src/connect/sharing_config.cc src/storage/*.cc src/engine/parse_*.cc src/engine/translate_*.cc src/engine/*_rules.cc)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
set_source_files_properties(src/base/settings.cc PROPERTIES
  COMPILE_DEFINITIONS DELTAIC_VERSION="${PROJECT_VERSION}")

if(NOT SKBUILD)
  add_executable(deltaic_cli src/main.cc)
  target_link_libraries(deltaic_cli PRIVATE deltaic deltaic_internal)
  set_target_properties(deltaic_cli PROPERTIES OUTPUT_NAME deltaic)
endif()

if(DELTAIC_PYTHON)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_package(nanobind REQUIRED CONFIG)
  file(GLOB sources CONFIGURE_DEPENDS src/python/*.cc)
  nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
  target_link_libraries(_native PRIVATE deltaic deltaic_internal)
endif()

include(cmake/Install.cmake)

if(DELTAIC_TESTS)
  add_subdirectory(tests)
  add_executable(deltaic_features EXCLUDE_FROM_ALL bench/features.cc)
  target_link_libraries(deltaic_features PRIVATE deltaic deltaic_internal)
endif()

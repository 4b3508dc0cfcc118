# Finds each dependency, and downloads those that are missing into DELTAIC_DEPS_DIR.
# DELTAIC_BUNDLED_LIBRARIES lists the downloaded libraries, which an installation carries along.

set(DELTAIC_DEPS_DIR "${CMAKE_BINARY_DIR}/deps" CACHE STRING "Where missing dependencies go")
cmake_path(ABSOLUTE_PATH DELTAIC_DEPS_DIR BASE_DIRECTORY "${CMAKE_BINARY_DIR}" NORMALIZE)
list(PREPEND CMAKE_PREFIX_PATH "${DELTAIC_DEPS_DIR}")

function(deltaic_provision part)
  if(NOT EXISTS "${DELTAIC_DEPS_DIR}/${part}.done" OR ARGN STREQUAL "AGAIN")
    message(STATUS "Downloading ${part} into ${DELTAIC_DEPS_DIR}")
    execute_process(
      COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/tools/provision.py" ${part}
              "${DELTAIC_DEPS_DIR}"
      COMMAND_ERROR_IS_FATAL ANY)
    file(TOUCH "${DELTAIC_DEPS_DIR}/${part}.done")
  endif()
endfunction()

macro(deltaic_find package version)
  find_package(${package} ${version} QUIET CONFIG)
  if(NOT ${package}_FOUND)
    deltaic_provision(libraries AGAIN)
    find_package(${package} ${version} REQUIRED CONFIG)
  endif()
endmacro()

find_package(Threads REQUIRED)
deltaic_find(simdjson 4.6)
deltaic_find(roaring "")
deltaic_find(CLI11 2.4)
deltaic_find(fmt 11)
deltaic_find(pugixml 1.11)
deltaic_find(yaml-cpp 0.8)
deltaic_find(libdeflate 1.19)  # For its CRC-32, which uses vector instructions.

# Only its header: its CMake package would link OpenSSL.
find_path(HTTPLIB_INCLUDE_DIR httplib.h)
if(NOT HTTPLIB_INCLUDE_DIR)
  deltaic_provision(libraries)
  find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
endif()

# libcurl, OpenSSL and librdkafka are the system's, and are loaded at first use.
find_path(CURL_INCLUDE_DIR curl/curl.h)
find_path(OPENSSL_INCLUDE_DIR openssl/evp.h)
find_path(RDKAFKA_INCLUDE_DIR librdkafka/rdkafka.h)
if(NOT CURL_INCLUDE_DIR OR NOT OPENSSL_INCLUDE_DIR OR NOT RDKAFKA_INCLUDE_DIR)
  deltaic_provision(system_headers)
  find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
  find_path(OPENSSL_INCLUDE_DIR openssl/evp.h REQUIRED)
  find_path(RDKAFKA_INCLUDE_DIR librdkafka/rdkafka.h REQUIRED)
endif()

find_path(ADBC_INCLUDE_DIR arrow-adbc/adbc.h)
if(NOT ADBC_INCLUDE_DIR)
  deltaic_provision(adbc)
  find_path(ADBC_INCLUDE_DIR arrow-adbc/adbc.h REQUIRED)
endif()

find_path(EDIT_INCLUDE_DIR histedit.h)
if(NOT EDIT_INCLUDE_DIR)
  deltaic_provision(libraries)
  find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
endif()
find_library(EDIT_LIBRARY edit REQUIRED)
add_library(libedit SHARED IMPORTED)
set_target_properties(libedit PROPERTIES
  IMPORTED_LOCATION "${EDIT_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${EDIT_INCLUDE_DIR}")

if(NOT SKBUILD)
  find_package(Parquet 27 QUIET CONFIG)
endif()
if(NOT Parquet_FOUND)
  deltaic_provision(arrow)
  add_library(Arrow::arrow_shared SHARED IMPORTED)
  set_target_properties(Arrow::arrow_shared PROPERTIES
    IMPORTED_LOCATION "${DELTAIC_DEPS_DIR}/lib/libdeltaic_arrow.so"
    INTERFACE_INCLUDE_DIRECTORIES "${DELTAIC_DEPS_DIR}/include")
  add_library(Parquet::parquet_shared SHARED IMPORTED)
  set_target_properties(Parquet::parquet_shared PROPERTIES
    IMPORTED_LOCATION "${DELTAIC_DEPS_DIR}/lib/libdeltaic_parquet.so")
endif()

# DuckDB's C++ API calls through a table of function pointers, which engine/duckdb_loader.cc
# fills at first use from the names listed in duckdb_functions.inc.
find_path(DUCKDB_API_DIR duckdb_cpp.cpp)
if(NOT DUCKDB_API_DIR)
  deltaic_provision(duckdb_api)
  find_path(DUCKDB_API_DIR duckdb_cpp.cpp REQUIRED)
endif()
file(STRINGS "${DUCKDB_API_DIR}/duckdb_extension_v2.h" lines REGEX "^#define duckdb_v2_[a-z0-9_]+")
string(REGEX MATCHALL "define duckdb_v2_[a-z0-9_]+" functions "${lines}")
list(TRANSFORM functions REPLACE "define (.+)" "DELTAIC_DUCKDB_FUNCTION(\\1)\n")
string(JOIN "" functions ${functions})
file(CONFIGURE OUTPUT generated/duckdb_functions.inc CONTENT "${functions}")

add_library(duckdb_api STATIC "${DUCKDB_API_DIR}/duckdb_cpp.cpp")
target_compile_definitions(duckdb_api PRIVATE DUCKDB_CPP_API_LOADABLE)
target_include_directories(duckdb_api SYSTEM PUBLIC
  "${DUCKDB_API_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/generated")
set_target_properties(duckdb_api PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Under Python, the `duckdb` wheel supplies the engine.
if(NOT SKBUILD)
  deltaic_provision(libduckdb)
endif()

# A library's soname is the link among its versioned names.
file(GLOB DELTAIC_BUNDLED_LIBRARIES "${DELTAIC_DEPS_DIR}/lib/libdeltaic_*.so")
file(GLOB versioned "${DELTAIC_DEPS_DIR}/lib/lib*.so.*")
foreach(library IN LISTS versioned)
  if(IS_SYMLINK "${library}")
    list(APPEND DELTAIC_BUNDLED_LIBRARIES "${library}")
  endif()
endforeach()

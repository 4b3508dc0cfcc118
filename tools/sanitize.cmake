# Included by tools/sanitize.py. Only what the fuzzers drive is optimised and traced, and the rest
# shares its headers, which halves the time of a build.
function(deltaic_tune_for_sanitizers)
  target_precompile_headers(deltaic PRIVATE
    <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map> <set>
    <arrow/array.h> <arrow/record_batch.h> <fmt/format.h>)
  if(NOT CMAKE_CXX_FLAGS MATCHES "address")
    return()
  endif()
  file(GLOB traced src/sql/*.cc src/engine/*.cc src/connect/*.cc)
  # What fuzzer-no-link does, in the spelling that can share the headers.
  set_source_files_properties(${traced} PROPERTIES
    COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  file(GLOB hot src/base/*.cc src/protocol/*.cc src/format/*.cc src/files/*.cc
    src/engine/tokens.cc src/engine/parse_*.cc src/connect/avro.cc src/connect/j*.cc
    src/storage/options.cc)
  set_source_files_properties(${hot} PROPERTIES
    COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

cmake_language(DEFER CALL deltaic_tune_for_sanitizers)

file(GLOB sources CONFIGURE_DEPENDS *targets.cc)
add_library(deltaic_fuzz_targets OBJECT ${sources})
target_link_libraries(deltaic_fuzz_targets PUBLIC deltaic deltaic_internal)

target_sources(deltaic_tests PRIVATE replay_test.cc)
target_link_libraries(deltaic_tests PRIVATE deltaic_fuzz_targets)
target_compile_definitions(deltaic_fuzz_targets PUBLIC
  DELTAIC_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")

# Needs clang. tools/sanitize.py builds and runs it.
add_executable(deltaic_fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
target_link_libraries(deltaic_fuzzer PRIVATE deltaic_fuzz_targets)
target_link_options(deltaic_fuzzer PRIVATE -fsanitize=fuzzer)

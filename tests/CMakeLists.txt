set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

deltaic_find(doctest 2.4)
file(GLOB sources CONFIGURE_DEPENDS cpp/*.cc)
add_executable(deltaic_tests ${sources})
target_link_libraries(deltaic_tests PRIVATE deltaic deltaic_internal doctest::doctest)

# Only so that the linters see it. The packaging tests build it as a user would.
add_executable(deltaic_example EXCLUDE_FROM_ALL ../examples/cpp/orders.cc)
target_link_libraries(deltaic_example PRIVATE deltaic)

add_subdirectory(simulation)
add_subdirectory(fuzz)

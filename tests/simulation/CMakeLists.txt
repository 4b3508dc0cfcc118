file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(deltaic_simulation ${sources})
target_link_libraries(deltaic_simulation PRIVATE deltaic deltaic_internal Threads::Threads)
# Its own code takes little of the time.
target_compile_options(deltaic_simulation PRIVATE $<$<CONFIG:Release>:-O1>)

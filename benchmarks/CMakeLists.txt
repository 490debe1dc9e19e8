find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
jeffreys_add_program(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE benchmark::benchmark_main)
target_compile_definitions(benchmarks PRIVATE JEFFREYS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(JEFFREYS_BUILD_TESTS) # there they are listed for clang-tidy
  set_target_properties(benchmarks PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
jeffreys_add_program(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE benchmark::benchmark_main jeffreys::sundials)
target_include_directories(benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/tests) # for Boehm's model
target_compile_definitions(benchmarks PRIVATE JEFFREYS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(JEFFREYS_BUILD_TESTS) # there they are listed for clang-tidy
  set_target_properties(benchmarks PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Twelve posteriors, compiled once for their benchmark and their test.
add_library(posterior_models STATIC posteriors/models.cpp)
target_include_directories(posterior_models INTERFACE .)
target_link_libraries(posterior_models PUBLIC jeffreys_program
                      $<$<NOT:$<BOOL:${JEFFREYS_HEADER_ONLY_TESTS}>>:jeffreys::compiled>)
jeffreys_add_program(posteriors posteriors/main.cpp)
target_link_libraries(posteriors PRIVATE posterior_models)
target_compile_definitions(posteriors PRIVATE JEFFREYS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(JEFFREYS_BUILD_TESTS)
  set_target_properties(posteriors PROPERTIES EXCLUDE_FROM_ALL ON)
  jeffreys_add_program(posterior_tests ${PROJECT_SOURCE_DIR}/tests/posteriors/densities.cpp
                       ${PROJECT_SOURCE_DIR}/tests/posteriors/sampling.cpp)
  target_link_libraries(posterior_tests PRIVATE posterior_models test_support)
  jeffreys_add_test(posteriors.shared $<TARGET_FILE:posterior_tests>)
endif()

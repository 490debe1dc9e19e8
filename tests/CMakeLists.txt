option(JEFFREYS_SKIP_SLOW_TESTS "Leave out the long statistical tests" OFF)
set(JEFFREYS_TEST_FLAGS "" CACHE STRING "More compiler flags for the tests and the examples")

find_package(doctest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

# Tests run side by side, so idle threads must not spin. Those that ask for threads must get them.
set(jeffreys_test_environment OMP_WAIT_POLICY=passive OMP_DYNAMIC=false PYTHONDONTWRITEBYTECODE=1
                              JEFFREYS=${PROJECT_BINARY_DIR}/bin/jeffreys)
set(jeffreys_test_environment ${jeffreys_test_environment} PARENT_SCOPE)

# A test with "shared" in its name needs ../shared: it is labelled, and skipped without it.
function(jeffreys_add_test name)
  if(name MATCHES "shared")
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/with_shared ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS shared)
  else()
    add_test(NAME ${name} COMMAND ${ARGN})
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${jeffreys_test_environment}"
                                          SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

add_library(test_support STATIC support/main.cpp)
target_link_libraries(test_support PUBLIC jeffreys_program jeffreys::sundials doctest::doctest
                                          rapidcheck)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC JEFFREYS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC ${JEFFREYS_TEST_FLAGS})

# The tests mirror the source's folders. They are one program, compiled in two halves.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders fuzz mpi posteriors project support) # these are programs of their own
set(samplers_folders ${folders})
set(manifolds_folders ${folders})
set(on_manifolds "kernel|model|density|geometry|bayes|paper")
list(FILTER samplers_folders EXCLUDE REGEX ${on_manifolds})
list(FILTER manifolds_folders INCLUDE REGEX ${on_manifolds})
jeffreys_add_program(library_tests)
target_link_libraries(library_tests PRIVATE test_support)
set_target_properties(library_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(half samplers manifolds)
  foreach(folder IN LISTS ${half}_folders)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(library_tests PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${half})
    set(command $<TARGET_FILE:library_tests> --source-file=*/tests/${folder}/*)
    jeffreys_add_test(${folder} ${command} --test-suite-exclude=shared,slow)
    foreach(suite shared slow)
      set(uses "")
      foreach(source IN LISTS sources)
        file(STRINGS ${source} lines REGEX "(TEST_SUITE|test_suite)\\(\"${suite}\"\\)")
        list(APPEND uses ${lines})
      endforeach()
      if(uses AND NOT JEFFREYS_SKIP_SLOW_TESTS)
        jeffreys_add_test(${folder}.${suite} ${command} --test-suite=${suite})
      endif()
    endforeach()
  endforeach()
endforeach()

# Listed for clang-tidy only; docs/files.md says how to run them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzzers OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(fuzzers PRIVATE test_support)

if(NOT JEFFREYS_BUILD_TOOL)
  return()
endif()

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/cmake/find_python numpy matplotlib emcee h5py
                OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
list(APPEND jeffreys_test_environment JEFFREYS_BUILD=${PROJECT_BINARY_DIR})
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/test_*.py
     project/test_*.py compatibility/test_*.py)

if(TARGET jeffreys::mpi)
  jeffreys_add_program(mpi_ranks mpi/ranks.cpp)
  target_link_libraries(mpi_ranks PRIVATE jeffreys::mpi)
  target_compile_options(mpi_ranks PRIVATE -O0) # it takes longer to optimise than to run
  list(APPEND jeffreys_test_environment MPIEXEC=${MPIEXEC_EXECUTABLE})
  list(APPEND scripts mpi/test_ranks.py)
endif()

foreach(script IN LISTS scripts)
  string(REGEX REPLACE "(.*)/test_(.*)\\.py" "\\1.\\2" name ${script})
  get_filename_component(folder ${script} DIRECTORY)
  get_filename_component(file ${script} NAME)
  jeffreys_add_test(${name} ${python} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
                    -p ${file})
  if(name MATCHES "project|shared") # the longest start first
    set_tests_properties(${name} PROPERTIES COST 100)
  elseif(name MATCHES "pytorch") # unittest succeeds when it skips every case
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  endif()
endforeach()

if(JEFFREYS_BUILD_PYTHON)
  list(APPEND jeffreys_test_environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  file(GLOB scripts CONFIGURE_DEPENDS python/test_*.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "python.\\1" name ${script})
    jeffreys_add_test(${name} ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${script})
    if(name MATCHES "jax|keras|arviz") # Debian has none of them; pytest then finds no test
      set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
    endif()
  endforeach()
endif()

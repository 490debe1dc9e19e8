# Each example is a program of its own: build example_NAME. Each is also a test, run in an empty
# folder with the embedded model as its argument. For that they are compiled as one file, each in a
# namespace, which takes a fraction of the time.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB frozen CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/compatibility/examples/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ${frozen})

# An example of the release needs a test of its own once the present one differs from it in more
# than its includes, which are compiled in any case.
function(jeffreys_read_example source body includes)
  file(READ ${source} text)
  string(REGEX MATCHALL "#include <[^>]*>\n" lines "${text}")
  string(REGEX REPLACE "#include <[^>]*>\n+" "" text "${text}")
  string(APPEND ${includes} ${lines})
  set(${body} "${text}" PARENT_SCOPE)
  set(${includes} "${${includes}}" PARENT_SCOPE)
endfunction()

foreach(source IN LISTS frozen)
  get_filename_component(file ${source} NAME)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${file} AND NOT file STREQUAL "mpi.cpp")
    jeffreys_read_example(${CMAKE_CURRENT_SOURCE_DIR}/${file} present includes)
    jeffreys_read_example(${source} released includes)
    if(present STREQUAL released)
      list(REMOVE_ITEM frozen ${source})
    endif()
  endif()
endforeach()
set(frozen_mpi ${frozen})
list(FILTER frozen_mpi INCLUDE REGEX "/mpi\\.cpp$")
list(FILTER frozen EXCLUDE REGEX "/mpi\\.cpp$")
list(FILTER sources EXCLUDE REGEX "/(mpi|reverse_mode)\\.cpp$") # these link other libraries

foreach(source IN LISTS sources frozen)
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  if(source IN_LIST frozen)
    set(test compatibility.example.${name})
  else()
    set(test example.${name})
    jeffreys_add_program(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE jeffreys::sundials)
    set_target_properties(example_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  string(REPLACE . _ space ${test})

  file(STRINGS ${source} lines REGEX "^#include ")
  list(TRANSFORM lines REPLACE "\"(.*)\"" "\"${folder}/\\1\"")
  list(JOIN lines "\n" lines)
  string(APPEND includes "${lines}\n")
  string(APPEND bodies "namespace ${space} {\n#include \"${source}\"\n}\n")
  string(APPEND calls "    if (name == \"${test}\") { return call(${space}::main, argc - 1, argv + 1); }\n")

  set(argument ${CMAKE_CURRENT_SOURCE_DIR}/data/ones.safetensors)
  if(name STREQUAL "reduce_enzyme") # the whole of it takes a minute, and even this form is slow
    set(argument --quick)
    if(JEFFREYS_SKIP_SLOW_TESTS)
      continue()
    endif()
  endif()
  add_test(NAME ${test}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/support/in_empty_folder $<TARGET_FILE:all_examples>
                   ${test} ${argument})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "${jeffreys_test_environment}")
endforeach()

configure_file(${PROJECT_SOURCE_DIR}/tests/support/all_examples.cpp.in all_examples.cxx @ONLY)
jeffreys_add_program(all_examples ${CMAKE_CURRENT_BINARY_DIR}/all_examples.cxx)
target_link_libraries(all_examples PRIVATE jeffreys::sundials)
target_compile_options(all_examples PRIVATE ${JEFFREYS_TEST_FLAGS})

find_library(JEFFREYS_ADOLC adolc REQUIRED)
jeffreys_add_program(example_reverse_mode reverse_mode.cpp)
target_link_libraries(example_reverse_mode PRIVATE ${JEFFREYS_ADOLC})
target_compile_options(example_reverse_mode PRIVATE ${JEFFREYS_TEST_FLAGS})
add_test(NAME example.reverse_mode COMMAND example_reverse_mode)

function(jeffreys_add_mpi_example name source)
  jeffreys_add_program(${name} ${source})
  target_link_libraries(${name} PRIVATE jeffreys::mpi)
  target_compile_options(${name} PRIVATE ${JEFFREYS_TEST_FLAGS})
endfunction()

if(TARGET jeffreys::mpi)
  jeffreys_add_mpi_example(example_mpi mpi.cpp) # tests/mpi runs it
  if(frozen_mpi)
    jeffreys_add_mpi_example(compatibility_example_mpi ${frozen_mpi})
    add_test(NAME compatibility.example.mpi
             COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:compatibility_example_mpi>)
    set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 # as in tests/mpi
                 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
                 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
                 OMPI_MCA_oob_tcp_if_include=lo)
    set_tests_properties(compatibility.example.mpi PROPERTIES TIMEOUT 200
                         ENVIRONMENT "${jeffreys_test_environment};${open_mpi}")
  endif()
endif()

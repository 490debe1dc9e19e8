# Each example is a program of its own: build example_NAME. Each is also a test, run in an empty
# folder with the embedded model as its argument. For that they are compiled as one file, each in a
# namespace, which takes a fraction of the time.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi\\.cpp$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  jeffreys_add_program(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES EXCLUDE_FROM_ALL ON)

  file(STRINGS ${source} lines REGEX "^#include ")
  list(TRANSFORM lines REPLACE "\"(.*)\"" "\"${CMAKE_CURRENT_SOURCE_DIR}/\\1\"")
  list(JOIN lines "\n" lines)
  string(APPEND includes "${lines}\n")
  string(APPEND bodies "namespace example_${name} {\n#include \"${source}\"\n}\n")
  string(APPEND calls "    if (name == \"${name}\") { return call(example_${name}::main, argc - 1, argv + 1); }\n")

  add_test(NAME example.${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/support/in_empty_folder $<TARGET_FILE:all_examples>
                   ${name} ${CMAKE_CURRENT_SOURCE_DIR}/data/ones.safetensors)
  set_tests_properties(example.${name} PROPERTIES ENVIRONMENT "${jeffreys_test_environment}")
endforeach()

configure_file(${PROJECT_SOURCE_DIR}/tests/support/all_examples.cpp.in all_examples.cxx @ONLY)
jeffreys_add_program(all_examples ${CMAKE_CURRENT_BINARY_DIR}/all_examples.cxx)
target_compile_options(all_examples PRIVATE ${JEFFREYS_TEST_FLAGS})

if(TARGET jeffreys::mpi) # tests/mpi runs it
  jeffreys_add_program(example_mpi mpi.cpp)
  target_link_libraries(example_mpi PRIVATE jeffreys::mpi)
  target_compile_options(example_mpi PRIVATE ${JEFFREYS_TEST_FLAGS})
endif()

# Each example is a test: it runs in an empty folder, with the embedded model as its argument.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(name STREQUAL "mpi")
    if(TARGET jeffreys::mpi) # tests/mpi runs it
      jeffreys_add_program(example_mpi ${source})
      target_link_libraries(example_mpi PRIVATE jeffreys::mpi)
    endif()
    continue()
  endif()
  jeffreys_add_program(example_${name} ${source})
  add_test(NAME example.${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/support/in_empty_folder $<TARGET_FILE:example_${name}>
                   ${CMAKE_CURRENT_SOURCE_DIR}/data/ones.safetensors)
  set_tests_properties(example.${name} PROPERTIES ENVIRONMENT "${jeffreys_test_environment}")
endforeach()

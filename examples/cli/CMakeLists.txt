find_package(CLI11 2 CONFIG REQUIRED)

# Commands only read flags and print, so they are not worth optimising.
function(jeffreys_add_commands name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PUBLIC jeffreys_program CLI11::CLI11)
  target_compile_definitions(${name} PRIVATE JEFFREYS_COMPILED)
  target_compile_options(${name} PRIVATE -O0)
endfunction()

jeffreys_add_commands(manifold_commands tool.cpp inspect.cpp density.cpp decode.cpp sample.cpp
                      summary.cpp report.cpp export.cpp geodesic.cpp)
jeffreys_add_commands(learning_commands main.cpp train.cpp regress.cpp)
jeffreys_add_commands(manifold_main manifold_main.cpp)
if(TARGET jeffreys::hdf5)
  target_link_libraries(manifold_commands PUBLIC jeffreys::hdf5)
  target_compile_definitions(manifold_commands PRIVATE JEFFREYS_HAS_HDF5)
endif()

# The linker keeps the first copy of an inline function, so the best optimised objects come first.
add_executable(jeffreys_tool)
target_link_libraries(jeffreys_tool PRIVATE jeffreys_numerics jeffreys_graphs jeffreys_learning
                                            jeffreys_jobs jeffreys_onnx manifold_commands
                                            learning_commands)
set_target_properties(jeffreys_tool PROPERTIES OUTPUT_NAME jeffreys)

# The tool without train and regress, from the same objects, for `./run` to build first.
add_executable(jeffreys-manifolds)
target_link_libraries(jeffreys-manifolds PRIVATE jeffreys_numerics jeffreys_graphs jeffreys_jobs
                                                 jeffreys_onnx manifold_commands manifold_main)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/jeffreys)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples/python/jeffreys/figures
     ${PROJECT_BINARY_DIR}/share/jeffreys/figures SYMBOLIC)

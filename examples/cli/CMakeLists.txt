find_package(CLI11 2 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
jeffreys_add_program(jeffreys_tool ${sources})
target_link_libraries(jeffreys_tool PRIVATE CLI11::CLI11)
if(TARGET jeffreys::hdf5)
  target_link_libraries(jeffreys_tool PRIVATE jeffreys::hdf5)
  target_compile_definitions(jeffreys_tool PRIVATE JEFFREYS_HAS_HDF5)
endif()

# Two halves, which compile side by side.
set_target_properties(jeffreys_tool PROPERTIES OUTPUT_NAME jeffreys UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP models)
set_source_files_properties(sample.cpp report.cpp export.cpp PROPERTIES UNITY_GROUP runs)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/jeffreys)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/figures ${PROJECT_BINARY_DIR}/share/jeffreys/figures
     SYMBOLIC)

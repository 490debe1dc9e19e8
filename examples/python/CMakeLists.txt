# The Python package. An engine is the module _core and the tool, built for one kind of CPU. A wheel
# for x86-64 has three, and the package picks one as it loads. Any other build has the one engine of
# its own flags, and puts the package in python/ under the build folder.

option(JEFFREYS_NATIVE "Build a wheel for this CPU alone" OFF)

if(JEFFREYS_BUILD_TESTS AND NOT Python_EXECUTABLE)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/cmake/find_python numpy matplotlib emcee pytest torch
                  OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(Python_EXECUTABLE ${found} CACHE FILEPATH "The Python of the package and its tests")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)
find_package(CLI11 2 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/jeffreys)
set(library jeffreys_numerics jeffreys_graphs jeffreys_learning jeffreys_jobs jeffreys_onnx)
set(commands manifold_commands learning_commands)

# These only read options and hand over arrays.
add_library(bindings OBJECT engine/module.cpp engine/decoders.cpp engine/jobs.cpp engine/chains.cpp
                            engine/densities.cpp)
set_target_properties(bindings PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(bindings PUBLIC jeffreys_program pybind11::module)
target_compile_definitions(bindings PRIVATE JEFFREYS_COMPILED
                                            JEFFREYS_VERSION="${PROJECT_VERSION}")
target_compile_options(bindings PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(bindings ${library} PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

function(jeffreys_add_module target name folder)
  Python_add_library(${target} MODULE WITH_SOABI ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                                             LIBRARY_OUTPUT_DIRECTORY ${package}/${folder})
  install(TARGETS ${target} DESTINATION jeffreys/${folder} COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

# Sets `copies` to object libraries like these, for the CPU `march`.
function(jeffreys_copy_objects engine march)
  set(copies "")
  foreach(original IN LISTS ARGN)
    get_target_property(folder ${original} SOURCE_DIR)
    get_target_property(sources ${original} SOURCES)
    list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
    add_library(${original}_${engine} OBJECT ${sources})
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES COMPILE_DEFINITIONS COMPILE_OPTIONS
                     UNITY_BUILD UNITY_BUILD_BATCH_SIZE POSITION_INDEPENDENT_CODE
                     CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN)
      get_property(value TARGET ${original} PROPERTY ${property})
      set_property(TARGET ${original}_${engine} PROPERTY ${property} ${value})
    endforeach()
    target_compile_options(${original}_${engine} PRIVATE ${march})
    list(APPEND copies ${original}_${engine})
  endforeach()
  set(copies ${copies} PARENT_SCOPE)
endfunction()

# The linker keeps the first copy of an inline function, so the library's objects come first.
function(jeffreys_add_engine engine march)
  jeffreys_copy_objects(${engine} "${march}" ${library})
  set(own_library ${copies})
  jeffreys_copy_objects(${engine} "${march}" bindings)
  jeffreys_add_module(core_${engine} _core _engines/${engine})
  target_link_libraries(core_${engine} PRIVATE ${own_library} ${copies})
  jeffreys_copy_objects(${engine} "${march}" ${commands})
  add_executable(tool_${engine})
  target_link_libraries(tool_${engine} PRIVATE ${own_library} ${copies})
  set_target_properties(tool_${engine} PROPERTIES OUTPUT_NAME jeffreys
                        RUNTIME_OUTPUT_DIRECTORY ${package}/_engines/${engine})
  install(TARGETS tool_${engine} DESTINATION jeffreys/_engines/${engine} COMPONENT python
          EXCLUDE_FROM_ALL)
  add_dependencies(python_package core_${engine} tool_${engine})
endfunction()

jeffreys_add_module(cpu _cpu . engine/cpu.cpp)
target_compile_options(cpu PRIVATE -Wall -Wextra)
add_custom_target(python_package ALL DEPENDS cpu)
install(FILES ../data/ones.safetensors DESTINATION jeffreys/data COMPONENT python EXCLUDE_FROM_ALL)

if(SKBUILD)
  foreach(part IN LISTS commands)
    target_compile_definitions(${part} PRIVATE JEFFREYS_FIGURES="../../figures")
  endforeach()
  if(JEFFREYS_NATIVE)
    jeffreys_add_engine(native -march=native)
  else()
    jeffreys_add_engine(baseline "")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
      jeffreys_add_engine(avx2 -march=x86-64-v3)
      jeffreys_add_engine(avx512 -march=x86-64-v4)
    endif()
  endif()
  return()
endif()

jeffreys_add_module(core_native _core _engines/native)
target_link_libraries(core_native PRIVATE ${library} bindings)
add_dependencies(python_package core_native jeffreys_tool)
file(MAKE_DIRECTORY ${package}/_engines/native)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/jeffreys jeffreys/*)
list(REMOVE_ITEM sources __pycache__)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/jeffreys/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples/data ${package}/data SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin/jeffreys ${package}/_engines/native/jeffreys SYMBOLIC)

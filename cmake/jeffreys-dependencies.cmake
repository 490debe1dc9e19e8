# Finds what the library needs, both in its own build and for find_package(jeffreys).

set(jeffreys_components "compiled, openmp, json, zlib, hdf5 and mpi")

# Sets jeffreys_missing to a sentence if Eigen or Boost is lacking. The argument is QUIET, or none.
macro(jeffreys_find_required)
  find_package(Eigen3 CONFIG ${ARGN}) # a version here would shut out Eigen 5
  find_package(Boost 1.74 CONFIG ${ARGN})
  set(jeffreys_missing "")
  if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
    set(jeffreys_missing "jeffreys needs Eigen 3.4 or later (libeigen3-dev), which was not found")
  elseif(NOT Boost_FOUND)
    set(jeffreys_missing "jeffreys needs Boost 1.74 or later (libboost-dev), which was not found")
  endif()
endmacro()

# Defines jeffreys::compiled from the sources in `folder`. It is built only if something links it,
# and by the project that does, so that it has that project's compiler and flags.
function(jeffreys_add_compiled folder)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(TARGET jeffreys::compiled OR NOT "CXX" IN_LIST languages)
    return()
  endif()
  add_library(jeffreys_compiled STATIC EXCLUDE_FROM_ALL)
  add_library(jeffreys::compiled ALIAS jeffreys_compiled)
  foreach(part numerics learning jobs)
    add_library(jeffreys_${part} OBJECT EXCLUDE_FROM_ALL ${folder}/${part}.cpp)
    target_sources(jeffreys_compiled PRIVATE $<TARGET_OBJECTS:jeffreys_${part}>)
  endforeach()
  foreach(part numerics learning jobs compiled)
    target_link_libraries(jeffreys_${part} PUBLIC jeffreys::jeffreys
                                                  $<TARGET_NAME_IF_EXISTS:jeffreys::json>)
    target_compile_definitions(jeffreys_${part} PUBLIC JEFFREYS_COMPILED)
  endforeach()
endfunction()

# Defines jeffreys::NAME if its dependency is found. `mode` is REQUIRED or QUIET.
macro(jeffreys_add_component name mode)
  if("${name}" STREQUAL "openmp")
    find_package(OpenMP ${mode} COMPONENTS CXX)
    set(jeffreys_dependency OpenMP::OpenMP_CXX)
  elseif("${name}" STREQUAL "json")
    find_package(nlohmann_json 3.10 CONFIG ${mode})
    set(jeffreys_dependency nlohmann_json::nlohmann_json)
  elseif("${name}" STREQUAL "zlib")
    find_package(ZLIB ${mode})
    set(jeffreys_dependency ZLIB::ZLIB)
  elseif("${name}" STREQUAL "hdf5")
    enable_language(C) # CMake's search for HDF5 compiles a C program
    find_package(HDF5 ${mode} COMPONENTS C)
    set(jeffreys_dependency HDF5::HDF5)
  elseif("${name}" STREQUAL "mpi")
    find_package(MPI ${mode} COMPONENTS CXX)
    set(jeffreys_dependency MPI::MPI_CXX)
  elseif("${name}" STREQUAL "compiled")
    set(jeffreys_dependency "the language CXX") # the target is there without being asked for
  elseif("${mode}" STREQUAL "REQUIRED")
    message(FATAL_ERROR "jeffreys has no component '${name}': it has ${jeffreys_components}")
  else()
    set(jeffreys_dependency "a later version: this one has ${jeffreys_components}")
  endif()
  if(TARGET "${jeffreys_dependency}" AND NOT TARGET jeffreys::${name})
    add_library(jeffreys::${name} INTERFACE IMPORTED ${jeffreys_target_scope})
    target_link_libraries(jeffreys::${name} INTERFACE jeffreys::jeffreys ${jeffreys_dependency})
  endif()
endmacro()

# Settings for the project's own programs. None of them reaches a user's targets.

option(JEFFREYS_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)
option(JEFFREYS_HEADER_ONLY_TESTS "Build tests, examples and benchmarks without jeffreys::compiled" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(MPI_CXX_SKIP_MPICXX ON)

jeffreys_add_component(json REQUIRED)
jeffreys_add_component(onnx REQUIRED)
jeffreys_add_component(zlib REQUIRED)
jeffreys_add_component(openmp QUIET)
jeffreys_add_component(hdf5 QUIET)
if(JEFFREYS_BUILD_TESTS OR JEFFREYS_BUILD_BENCHMARKS)
  jeffreys_add_component(mpi QUIET)
  jeffreys_add_component(sundials REQUIRED)
endif()
if(NOT TARGET jeffreys::openmp)
  message(WARNING "OpenMP was not found, so everything will run on one thread. With Apple's clang: "
                  "brew install libomp, and configure with -DOpenMP_ROOT=$(brew --prefix libomp). "
                  "With Debian's clang: install libomp-dev.")
endif()

add_library(jeffreys_program INTERFACE)
target_link_libraries(jeffreys_program INTERFACE jeffreys::json jeffreys::onnx jeffreys::zlib
                                                 $<TARGET_NAME_IF_EXISTS:jeffreys::openmp>)
target_compile_definitions(jeffreys_program INTERFACE EIGEN_DONT_PARALLELIZE)
target_compile_options(jeffreys_program INTERFACE -Wall -Wextra -Wpedantic -Wshadow
                                                  $<$<BOOL:${JEFFREYS_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  # These versions warn about their own AVX-512 header (GCC bug 105593).
  target_compile_options(jeffreys_program INTERFACE -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

jeffreys_add_compiled(${PROJECT_SOURCE_DIR}/src)
foreach(part numerics learning jobs graphs onnx)
  target_link_libraries(jeffreys_${part} PRIVATE jeffreys_program)
endforeach()
# These spend their time in the other parts, so optimising them as hard only slows the build.
foreach(part jobs onnx)
  target_compile_options(jeffreys_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# Eigen's templates are most of the compile time, and files that are compiled as one share them.
function(jeffreys_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE jeffreys_program
                        $<$<NOT:$<BOOL:${JEFFREYS_HEADER_ONLY_TESTS}>>:jeffreys::compiled>)
  if(NOT ARGC EQUAL 2)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

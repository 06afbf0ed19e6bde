cmake_minimum_required(VERSION 3.21)
project(pdrt VERSION 0.1.0 DESCRIPTION "Devices, streams, memory and vectors for C" LANGUAGES C)

option(PDRT_BUILD_TOOLS "Build the pdrt command" ${PROJECT_IS_TOP_LEVEL})
option(PDRT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PDRT_BUILD_TESTS "Build the tests" OFF)
option(PDRT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(PDRT_BUILD_PYTHON "Build the Python package, which needs NumPy" OFF)
option(PDRT_WITH_MPI "Build libpdrt_mpi where MPI is found" ${PROJECT_IS_TOP_LEVEL})
option(PDRT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(PDRT_WERROR "Treat warnings as errors" OFF)
set(PDRT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Conventions.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(mpi)
include(cmake/Embedding.cmake)

if(PDRT_BUILD_TOOLS)
  add_subdirectory(tools)
endif()

if(PDRT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()

if(PDRT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(PDRT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(PDRT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# A wheel has a layout of its own.
if(PDRT_INSTALL AND NOT SKBUILD)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  feature_summary(WHAT ENABLED_FEATURES DISABLED_FEATURES)
endif()

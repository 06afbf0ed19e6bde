# An application that uses pdrt from outside: installed, or built from PDRT_URL at PDRT_COMMIT.
# tests/package/run copies it away from the checkout, with the training examples beside it.
cmake_minimum_required(VERSION 3.21)
project(host LANGUAGES C CXX)

if(PDRT_URL)
  include(FetchContent)
  FetchContent_Declare(pdrt GIT_REPOSITORY ${PDRT_URL} GIT_TAG ${PDRT_COMMIT})
  FetchContent_MakeAvailable(pdrt)
  include(leaks.cmake)
else()
  find_package(pdrt 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
endif()
find_package(ZLIB REQUIRED)

file(GLOB session_sources train/*.c)
list(FILTER session_sources EXCLUDE REGEX /main.c$)
add_library(session STATIC ${session_sources})
target_include_directories(session PUBLIC train)
target_link_libraries(session PUBLIC pdrt::pdrt ZLIB::ZLIB m)

add_executable(train train/main.c)
target_link_libraries(train PRIVATE session)
set_target_properties(train PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)

if(TARGET pdrt::mpi)
  add_executable(train_mpi train_mpi/main.c)
  target_link_libraries(train_mpi PRIVATE session pdrt::mpi)
endif()

add_executable(sum_shared sum.cc)
target_link_libraries(sum_shared PRIVATE pdrt::pdrt)

add_executable(sum_static sum.cc)
target_compile_definitions(sum_static PRIVATE LINKED_IN)
target_link_libraries(sum_static PRIVATE pdrt::static)

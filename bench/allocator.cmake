# The allocator's benchmark reads and runs logs with the code of `pdrt replay`. Its peer is C++.
include(CheckLanguage)
check_language(CXX)
find_library(CSV_LIBRARY csv)
if(NOT CMAKE_CXX_COMPILER OR NOT CSV_LIBRARY)
  message(STATUS "The allocator's benchmark needs a C++ compiler and libcsv, and is left out")
  return()
endif()
enable_language(CXX)

add_library(bench_allocator_peer STATIC allocator_peer.cc)
target_include_directories(bench_allocator_peer PRIVATE ${PROJECT_SOURCE_DIR}/include)

set(shared_sources csv_reader.c plan_table.c replay_device.c replay_trace.c)
list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/tools/)
pdrt_add_program(bench_allocator allocator.c ${shared_sources})
target_include_directories(bench_allocator PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(bench_allocator PRIVATE bench_allocator_peer ${CSV_LIBRARY} Threads::Threads)
set_target_properties(bench_allocator PROPERTIES
  OUTPUT_NAME allocator RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Benchmarks. They land in the build tree's bench/, apart from what is installed.
add_executable(bench_gpu_vectors gpu_vectors.c)
pdrt_apply_conventions(bench_gpu_vectors)
target_link_libraries(bench_gpu_vectors PRIVATE pdrt::pdrt ${CMAKE_DL_LIBS} m)
include(allocator.cmake)

pdrt_add_program(bench_scope scope.c)
target_link_libraries(bench_scope PRIVATE Threads::Threads)
set_target_properties(bench_scope PROPERTIES
  OUTPUT_NAME scope RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include(vectors.cmake)

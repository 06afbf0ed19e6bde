# Benchmarks. They land in the build tree's bench/, apart from what is installed.
add_executable(bench_gpu_vectors gpu_vectors.c)
pdrt_apply_conventions(bench_gpu_vectors)
target_link_libraries(bench_gpu_vectors PRIVATE pdrt::pdrt ${CMAKE_DL_LIBS} m)
include(allocator.cmake)

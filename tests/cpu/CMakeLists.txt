foreach(name device matmul stream team)
  pdrt_add_test(cpu_${name} SOURCES ${name}_test.c host.c LIBRARIES pdrt_cpu_static)
endforeach()

# With its own gate, which never gives up, so that a wait that cannot end fails the test.
pdrt_add_test(cpu_exit SOURCES exit_test.c host.c ${PROJECT_SOURCE_DIR}/backends/common/exit_gate.c
  LIBRARIES pdrt_cpu_static test_support)
target_compile_definitions(test_cpu_exit PRIVATE PATIENCE_MILLISECONDS=1000000000)

add_library(test_openmp_guest MODULE openmp_guest.c)
pdrt_apply_conventions(test_openmp_guest)
target_link_libraries(test_openmp_guest PRIVATE pdrt_cpu_usage)
pdrt_add_test(cpu_fork SOURCES fork_test.c host.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test_cpu_fork PRIVATE
  CPU_LIBRARY="$<TARGET_FILE:pdrt_cpu>" GUEST_LIBRARY="$<TARGET_FILE:test_openmp_guest>")
add_dependencies(test_cpu_fork pdrt_cpu test_openmp_guest)

add_subdirectory(kernel)

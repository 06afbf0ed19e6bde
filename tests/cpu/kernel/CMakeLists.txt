add_library(pdrt_test_cpu_kernel OBJECT comparison.c random_kernel.c ../host.c)
pdrt_apply_conventions(pdrt_test_cpu_kernel)
target_include_directories(pdrt_test_cpu_kernel PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(pdrt_test_cpu_kernel PUBLIC pdrt_cpu_static pdrt_reference PkgConfig::CMOCKA)

foreach(name integers limits random shapes)
  pdrt_add_test(cpu_kernel_${name} SOURCES ${name}_test.c LIBRARIES pdrt_test_cpu_kernel)
endforeach()

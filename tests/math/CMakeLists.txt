pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

pdrt_add_test(math_accuracy SOURCES accuracy_test.c LIBRARIES PkgConfig::MPFR pdrt_cpu_usage)
pdrt_add_test(math_exact SOURCES exact_test.c LIBRARIES PkgConfig::MPFR)
target_include_directories(test_math_exact SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})

# The vector tests are compiled for each instruction set, and their main for none.
get_property(isas GLOBAL PROPERTY PDRT_CPU_ISAS)
foreach(isa IN LISTS isas)
  add_library(math_simd_${isa} OBJECT simd_cases.c)
  pdrt_apply_conventions(math_simd_${isa})
  target_include_directories(math_simd_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(math_simd_${isa} PRIVATE pdrt_cpu_usage pdrt_cpu_isa_${isa} PkgConfig::CMOCKA)
  list(APPEND simd_cases math_simd_${isa})
endforeach()
pdrt_add_test(math_simd SOURCES simd_test.c ${PROJECT_SOURCE_DIR}/backends/cpu/isa.c
              LIBRARIES ${simd_cases} pdrt_cpu_usage)

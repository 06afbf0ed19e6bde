# Guarded vectors and scalar references, for tests that include "vector/harness.h".
add_library(test_harness STATIC harness.c number.c)
pdrt_apply_conventions(test_harness)
target_include_directories(test_harness PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_harness PUBLIC pdrt::pdrt PkgConfig::CMOCKA m)
add_dependencies(test_harness pdrt_lazy)

foreach(topic views transfer operations indexing random matmul results)
  pdrt_add_test(vector_${topic} EVERY_BACKEND SOURCES ${topic}_test.c
                LIBRARIES test_harness test_support)
endforeach()
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(test_vector_random SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
pdrt_add_test(vector_large SOURCES large_test.c LIBRARIES test_harness)

include(values.cmake)

pdrt_add_test(vector_threads SOURCES threads_test.c)
add_dependencies(test_vector_threads pdrt_cpu)

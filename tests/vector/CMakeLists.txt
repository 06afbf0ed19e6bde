# Guarded vectors and scalar references, for tests that include "vector/harness.h".
add_library(test_harness STATIC harness.c number.c)
pdrt_apply_conventions(test_harness)
target_include_directories(test_harness PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_harness PUBLIC pdrt::pdrt PkgConfig::CMOCKA m)
add_dependencies(test_harness pdrt_lazy)
include(values.cmake)

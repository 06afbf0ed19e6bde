# Helpers for tests that list test_support among their LIBRARIES. They link nothing of pdrt.
add_library(test_support STATIC comma_locale.c process.c scratch.c)
pdrt_apply_conventions(test_support)
target_include_directories(test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA)

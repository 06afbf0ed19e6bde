# The profiler.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

foreach(name profile profile_dry_run)
  pdrt_add_test(${name} SOURCES ${name}_test.c INTERNAL EVERY_BACKEND LIBRARIES memory_fixture)
endforeach()
pdrt_add_test(profile_trace SOURCES profile_trace_test.c EVERY_BACKEND
              LIBRARIES test_support PkgConfig::JANSSON)

pdrt_add_test(profile_lazy SOURCES profile_lazy_test.c LIBRARIES test_support pdrt_lazy_control)
set_tests_properties(profile_lazy PROPERTIES ENVIRONMENT
                     "PDRT_BACKEND=lazy;PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf")

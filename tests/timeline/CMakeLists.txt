foreach(name ordering callback)
  pdrt_add_test(timeline_${name} SOURCES ${name}_test.c INTERNAL EVERY_BACKEND LIBRARIES memory_fixture)
endforeach()

pdrt_add_test(timeline_lazy SOURCES lazy_test.c INTERNAL
              LIBRARIES memory_fixture test_support pdrt_lazy_control)
set_tests_properties(timeline_lazy PROPERTIES ENVIRONMENT
                     "PDRT_BACKEND=lazy;PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf")

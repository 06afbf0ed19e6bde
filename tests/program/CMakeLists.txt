foreach(name program modes sequences lending handles limits)
  pdrt_add_test(program_${name} SOURCES ${name}_test.c INTERNAL EVERY_BACKEND LIBRARIES memory_fixture)
endforeach()

pdrt_add_test(program_failure SOURCES failure_test.c LIBRARIES pdrt_lazy_control)
set_tests_properties(program_failure PROPERTIES ENVIRONMENT
                     "PDRT_BACKEND=lazy;PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf")

include(profile.cmake)

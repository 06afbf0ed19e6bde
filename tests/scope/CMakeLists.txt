set(conf PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf)

foreach(name variable tree)
  pdrt_add_test(scope_${name} SOURCES ${name}_test.c LIBRARIES value_fixture)
  set_tests_properties(scope_${name} PROPERTIES ENVIRONMENT "PDRT_BACKEND=cpu;${conf}")
endforeach()
pdrt_add_test(scope_value SOURCES value_test.c LIBRARIES value_fixture INTERNAL EVERY_BACKEND)

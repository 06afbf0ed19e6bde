add_library(memory_fixture OBJECT fixture.c)
pdrt_apply_conventions(memory_fixture)
target_include_directories(memory_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(memory_fixture PUBLIC PkgConfig::CMOCKA)

set(conf PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf)

# Each test also runs on a backend that has no virtual ranges.
function(add_memory_test name)
  pdrt_add_test(memory_${name} SOURCES ${name}_test.c INTERNAL ${ARGN}
                LIBRARIES memory_fixture test_support pdrt_lazy_control)
  add_test(NAME memory_${name}.lazy_segments COMMAND test_memory_${name})
  set_tests_properties(memory_${name}.lazy_segments PROPERTIES
                       ENVIRONMENT "PDRT_BACKEND=lazy_segments;${conf}")
endfunction()

foreach(name allocator buffer collector ordering stress)
  add_memory_test(${name} EVERY_BACKEND)
endforeach()

add_memory_test(failure)
set_tests_properties(memory_failure PROPERTIES ENVIRONMENT "PDRT_BACKEND=lazy;${conf}")

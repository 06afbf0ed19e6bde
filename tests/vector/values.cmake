# LoD, selected rows and mirrors. The tests of scopes use the fixture too.
add_library(value_fixture OBJECT value_fixture.c)
pdrt_apply_conventions(value_fixture)
target_include_directories(value_fixture PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(value_fixture PUBLIC PkgConfig::CMOCKA)

foreach(name lod selected_rows mirror)
  pdrt_add_test(vector_${name} SOURCES ${name}_test.c LIBRARIES value_fixture EVERY_BACKEND)
endforeach()

foreach(name mirror_traffic value_failure)
  pdrt_add_test(vector_${name} SOURCES ${name}_test.c LIBRARIES value_fixture pdrt_lazy_control)
  set_tests_properties(vector_${name} PROPERTIES
    ENVIRONMENT "PDRT_BACKEND=lazy;PDRT_PLUGINS_CONF=${PROJECT_BINARY_DIR}/tests/plugins.conf")
endforeach()

set(embedding ${PROJECT_SOURCE_DIR}/examples/embedding)
pdrt_add_test(embedding SOURCES embedding_test.c ${embedding}/batch.c ${embedding}/model.c
              LIBRARIES value_fixture EVERY_BACKEND)
target_include_directories(test_embedding PRIVATE ${PROJECT_SOURCE_DIR}/examples)
add_test(NAME embedding_example COMMAND pdrt-embedding)
set_tests_properties(embedding_example PROPERTIES ENVIRONMENT PDRT_BACKEND=cpu
  PASS_REGULAR_EXPRESSION "step +1: loss 2\\.079.*step 400: loss 0\\."
  FAIL_REGULAR_EXPRESSION Sanitizer)

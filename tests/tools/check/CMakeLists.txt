pdrt_add_plugin(pdrt_faulty faulty.c faulty_computing.c faulty_streams.c)
set_target_properties(pdrt_faulty PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pdrt_faulty PRIVATE ${CMAKE_DL_LIBS} m)

# Built here only for the project's warnings and lint; the test builds it as a user would.
add_library(pdrt_example_objects OBJECT ${PROJECT_SOURCE_DIR}/examples/plugin/example.c)
pdrt_apply_conventions(pdrt_example_objects)

pdrt_add_test(reference SOURCES reference_test.c LIBRARIES pdrt_reference)

pdrt_add_command_test(check pdrt_lazy_control)
target_compile_definitions(test_command_check PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" CMAKE_COMMAND="${CMAKE_COMMAND}"
  CMAKE_GENERATOR="${CMAKE_GENERATOR}" C_COMPILER="${CMAKE_C_COMPILER}")

pdrt_add_command_test(check_faults pdrt_lazy_control)
target_compile_definitions(test_command_check_faults PRIVATE
  FAULTY_LIBRARY="$<TARGET_FILE:pdrt_faulty>" CPU_LIBRARY="$<TARGET_FILE:pdrt_cpu>")
add_dependencies(test_command_check_faults pdrt_faulty)

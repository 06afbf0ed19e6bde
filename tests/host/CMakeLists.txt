pdrt_add_test(host_fork SOURCES fork_test.c)
pdrt_add_test(host_state SOURCES state_test.c LIBRARIES test_support)
pdrt_add_test(host_no_threads SOURCES no_threads_test.c LIBRARIES test_harness)

include(null_cases.cmake)
write_null_cases(${CMAKE_CURRENT_BINARY_DIR}/null_cases.inc)
pdrt_add_test(host_null SOURCES null_test.c)
target_include_directories(test_host_null PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
pdrt_add_test(host_misuse EVERY_BACKEND SOURCES misuse_test.c)
add_dependencies(test_host_misuse pdrt_lazy)

pdrt_add_test(host_openmp SOURCES openmp_test.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test_host_openmp PRIVATE
  GUEST_LIBRARY="$<TARGET_FILE:test_openmp_guest>")
add_dependencies(test_host_openmp pdrt_cpu test_openmp_guest)

add_executable(host_guest guest.c)
pdrt_apply_conventions(host_guest)
target_link_libraries(host_guest PRIVATE pdrt::pdrt)

# This one must not link the library, which it loads and unloads.
add_executable(test_host_process process_test.c)
pdrt_apply_conventions(test_host_process)
target_include_directories(test_host_process PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_host_process PRIVATE test_support ${CMAKE_DL_LIBS})
target_compile_definitions(test_host_process PRIVATE
  CORE_LIBRARY="$<TARGET_FILE:pdrt>" GUEST="$<TARGET_FILE:host_guest>")
add_dependencies(test_host_process host_guest)
add_test(NAME host_process COMMAND test_host_process)

# A sanitizer's shadow memory is too much for the emulator.
find_program(PDRT_QEMU qemu-x86_64)
if(PDRT_QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT PDRT_SANITIZE)
  target_compile_definitions(test_host_process PRIVATE QEMU="${PDRT_QEMU}")
endif()

# The GPU plugins, where there is no GPU: over the stand-in driver, and under the real compilers.
if(NOT TARGET pdrt_gpu OR NOT TARGET pdrt_reference)
  return()
endif()

set(backends ${PROJECT_SOURCE_DIR}/backends)
set(sources ${CMAKE_CURRENT_BINARY_DIR}/sources)
set(cuda_compiler nvrtc)
set(hip_compiler hiprtc)
set(cuda_architectures sm_80 sm_90)
set(hip_architectures gfx90a gfx1030)

add_test(NAME gpu.forget_sources COMMAND ${CMAKE_COMMAND} -E rm -rf ${sources})
set_tests_properties(gpu.forget_sources PROPERTIES FIXTURES_SETUP gpu_no_sources)

function(pdrt_record_sources test)
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "${environment};PDRT_STANDIN_SOURCES=${sources}"
    FIXTURES_REQUIRED gpu_no_sources FIXTURES_SETUP gpu_sources
    FAIL_REGULAR_EXPRESSION "stand-in misused")
endfunction()

add_library(gpu_rig STATIC rig.c ../cpu/host.c)
pdrt_apply_conventions(gpu_rig)
target_include_directories(gpu_rig PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(gpu_rig PUBLIC PDRT_TEST_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(gpu_rig PUBLIC pdrt_reference standin test_support ${CMAKE_DL_LIBS})
target_compile_definitions(gpu_rig INTERFACE
  STANDIN_NVRTC="${PDRT_STANDIN_NVRTC}" STANDIN_HIPRTC="${PDRT_STANDIN_HIPRTC}"
  HIP_ABORTS_ON_NEW_TARGETS=$<VERSION_LESS:0${PDRT_HIP_VERSION},5.3>)

set(topics cache driver)
if(TARGET pdrt-train)
  list(APPEND topics train)
endif()
# The plugins share all that these two test, so one of them will do.
set(shared_topics schedule standin)

foreach(topic IN LISTS topics shared_topics)
  add_executable(test_gpu_${topic} ${topic}_test.c)
  pdrt_apply_conventions(test_gpu_${topic})
  target_link_libraries(test_gpu_${topic} PRIVATE gpu_rig pdrt::pdrt Threads::Threads m)
endforeach()

foreach(backend cuda hip)
  if(NOT TARGET pdrt_${backend})
    continue()
  endif()
  get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_${backend})

  add_dependencies(gpu_rig standin_${backend})
  foreach(topic IN LISTS topics shared_topics)
    add_test(NAME gpu.${topic}.${backend} COMMAND test_gpu_${topic})
    set_tests_properties(gpu.${topic}.${backend} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()

  # These tests leave their kernels' sources for the real compilers.
  if(shared_topics)
    pdrt_record_sources(gpu.schedule.${backend})
  endif()
  set(shared_topics "")
  if(PDRT_BUILD_TOOLS)
    add_test(NAME gpu.check.${backend} COMMAND ${PDRT_BIN_DIR}/pdrt check)
    pdrt_record_sources(gpu.check.${backend})
  endif()

  # The vendors' compilers are no part of what a sanitizer could check.
  if(NOT PDRT_SANITIZE)
    set(target real_compiler_${backend})
    add_executable(${target} real_compiler.c ../cpu/host.c ${backends}/gpu/compiler.c
                   ${backends}/gpu/library.c ${backends}/common/exit_gate.c
                   ${backends}/${backend}/${${backend}_compiler}.c)
    pdrt_apply_conventions(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${backends})
    target_link_libraries(${target} PRIVATE
      test_support pdrt::pdrt pdrt_${backend}_headers Threads::Threads ${CMAKE_DL_LIBS})
    if(backend STREQUAL cuda)
      target_compile_definitions(${target} PRIVATE CUDA_MAJOR_VERSION=${PDRT_CUDA_MAJOR_VERSION})
    endif()
    foreach(architecture IN LISTS ${backend}_architectures)
      add_test(NAME gpu.compile.${architecture} COMMAND ${target} ${architecture} ${sources})
      set_tests_properties(gpu.compile.${architecture} PROPERTIES
        FIXTURES_REQUIRED gpu_sources SKIP_RETURN_CODE 77)
    endforeach()
  endif()
endforeach()

pdrt_add_test(gpu_absent SOURCES absent_test.c LIBRARIES test_support ${CMAKE_DL_LIBS})

# A driver that fails to start with this number, from its vendor's header, is explained so.
function(add_start_failure_test backend name result words)
  if(TARGET pdrt_${backend} AND PDRT_BUILD_TOOLS)
    get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_${backend})
    add_test(NAME gpu.${name}.${backend} COMMAND pdrt_command info)
    set_tests_properties(gpu.${name}.${backend} PROPERTIES
      ENVIRONMENT "${environment};PDRT_STANDIN_START_RESULT=${result}"
      PASS_REGULAR_EXPRESSION "${words}" FAIL_REGULAR_EXPRESSION "Sanitizer|stand-in misused")
  endif()
endfunction()

add_start_failure_test(cuda stub_driver 34 "has no driver [^\n]*the toolkit's stub")
add_start_failure_test(cuda mismatched_driver 803 "has no driver [^\n]*too old or partly updated")
add_start_failure_test(cuda broken_driver 999 "the CUDA driver did not start")
add_start_failure_test(hip broken_driver 999 "the HIP runtime did not start")

# The sum of i * (n - i) for i up to n is (n^3 - n) / 6.
if(TARGET host_kernel)
  get_property(environment GLOBAL PROPERTY PDRT_TEST_ENVIRONMENT_cuda)
  add_test(NAME gpu.host_kernel COMMAND host_kernel)
  set_tests_properties(gpu.host_kernel PROPERTIES
    ENVIRONMENT "${environment}" PASS_REGULAR_EXPRESSION "^sum of i . .999 - i. = 166167000\n$")
endif()

# Each harness is a test that replays inputs/<reader>/ or, with PDRT_FUZZ, a libFuzzer program.
option(PDRT_FUZZ "Build the fuzzers, which needs clang" OFF)

if(PDRT_FUZZ)
  foreach(target pdrt_objects pdrt_cpu_objects)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_custom_target(fuzzers)
endif()

# pdrt_add_fuzzer(reader [SOURCES file...] [LIBRARIES target...]) builds <reader>.c.
function(pdrt_add_fuzzer reader)
  cmake_parse_arguments(FUZZER "" "" "SOURCES;LIBRARIES" ${ARGN})
  set(target test_fuzz_${reader})
  pdrt_add_test(fuzz_${reader} INTERNAL SOURCES ${reader}.c main.c ${FUZZER_SOURCES}
                LIBRARIES ${FUZZER_LIBRARIES} test_support)
  target_compile_definitions(${target} PRIVATE
    FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs/${reader}" FUZZ_SEARCHES=$<BOOL:${PDRT_FUZZ}>)
  if(PDRT_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  endif()
endfunction()

pdrt_add_fuzzer(conf)
pdrt_add_fuzzer(settings)
if(PDRT_BUILD_TOOLS)
  set(tools ${PROJECT_SOURCE_DIR}/tools)
  pdrt_add_fuzzer(expr SOURCES expr_run.c LIBRARIES pdrt_reference)
  pdrt_add_fuzzer(ir LIBRARIES pdrt_test_cpu_kernel)
  pdrt_add_fuzzer(csv LIBRARIES ${CSV_LIBRARY} SOURCES
    ${tools}/csv_reader.c ${tools}/plan_table.c ${tools}/replay_device.c ${tools}/replay_trace.c)
  target_include_directories(test_fuzz_csv PRIVATE ${tools})
endif()

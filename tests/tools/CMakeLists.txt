if(NOT PDRT_BUILD_TOOLS)
  return()
endif()

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# pdrt_add_command_test(name [target...]) builds <name>_test.c, which runs PDRT_COMMAND and may use
# tools/json.h, and links the targets to it.
function(pdrt_add_command_test name)
  pdrt_add_test(command_${name} SOURCES ${name}_test.c
                LIBRARIES ${ARGN} test_support PkgConfig::JANSSON)
  target_compile_definitions(test_command_${name} PRIVATE PDRT_COMMAND="$<TARGET_FILE:pdrt_command>")
  add_dependencies(test_command_${name} pdrt_command)
endfunction()

pdrt_add_command_test(usage)
pdrt_add_command_test(info plugin_fixture)
add_dependencies(test_command_info pdrt_cpu)
pdrt_add_command_test(plan)
add_subdirectory(check)
pdrt_add_command_test(replay)
add_dependencies(test_command_replay pdrt_cpu)

# The pdrt command. Each subcommand adds its sources to pdrt_command.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

pdrt_add_program(pdrt_command main.c command.c)
set_target_properties(pdrt_command PROPERTIES OUTPUT_NAME pdrt)
target_include_directories(pdrt_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pdrt_command PRIVATE PkgConfig::JANSSON)

target_sources(pdrt_command PRIVATE info.c)
add_subdirectory(check)

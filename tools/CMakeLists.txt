# The pdrt command. Each subcommand adds its sources to pdrt_command.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

pdrt_add_program(pdrt_command main.c command.c)
set_target_properties(pdrt_command PROPERTIES OUTPUT_NAME pdrt)
target_include_directories(pdrt_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pdrt_command PRIVATE PkgConfig::JANSSON)

target_sources(pdrt_command PRIVATE info.c)
add_subdirectory(check)

find_library(CSV_LIBRARY csv REQUIRED)
target_link_libraries(pdrt_command PRIVATE ${CSV_LIBRARY} m)
target_sources(pdrt_command PRIVATE csv_reader.c output_file.c svg_text.c)
target_sources(pdrt_command PRIVATE plan.c plan_arguments.c plan_report.c plan_svg.c plan_table.c)
target_sources(pdrt_command PRIVATE
  replay.c replay_device.c replay_report.c replay_svg.c replay_trace.c svg_chart.c)

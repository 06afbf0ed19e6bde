pkg_check_modules(INIH REQUIRED inih)
target_include_directories(pdrt_dependencies INTERFACE $<BUILD_INTERFACE:${INIH_INCLUDE_DIRS}>)
target_link_libraries(pdrt_dependencies INTERFACE ${INIH_LINK_LIBRARIES})

target_sources(pdrt_objects PRIVATE
  conf.c conf_file.c library.c location.c plugin.c registry.c select.c table.c)

configure_file(${PROJECT_SOURCE_DIR}/plugins.conf ${PDRT_PLUGIN_DIR}/plugins.conf COPYONLY)

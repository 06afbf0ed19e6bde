# The lazy backend, and the plugins.conf through which tests reach it. Neither is in lib/.
pdrt_add_plugin(pdrt_lazy device.c memory.c stream.c table.c work.c)
set_target_properties(pdrt_lazy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pdrt_lazy PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(pdrt_lazy pdrt_cpu)

set(conf ${PROJECT_BINARY_DIR}/tests/plugins.conf)
file(GENERATE OUTPUT ${conf} INPUT ${CMAKE_CURRENT_SOURCE_DIR}/plugins.conf.in)
foreach(backend cpu lazy)
  pdrt_add_test_backend(${backend} PDRT_BACKEND=${backend} PDRT_PLUGINS_CONF=${conf})
endforeach()

# For tests that include "lazy/control.h". LAZY_PLUGINS_CONF is the path of the file above.
set(library LAZY_LIBRARY="$<TARGET_FILE:pdrt_lazy>")
target_compile_definitions(pdrt_lazy PRIVATE ${library} LAZY_CPU_LIBRARY="$<TARGET_FILE:pdrt_cpu>")
add_library(pdrt_lazy_control INTERFACE)
target_compile_definitions(pdrt_lazy_control INTERFACE ${library} LAZY_PLUGINS_CONF="${conf}")
target_link_libraries(pdrt_lazy_control INTERFACE ${CMAKE_DL_LIBS})
add_dependencies(pdrt_lazy_control pdrt_lazy)

pdrt_add_test(lazy_backend SOURCES lazy_test.c ../cpu/host.c LIBRARIES pdrt_lazy_control)

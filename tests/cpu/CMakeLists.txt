foreach(name device matmul stream team)
  pdrt_add_test(cpu_${name} SOURCES ${name}_test.c host.c LIBRARIES pdrt_cpu_static)
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/kernel/CMakeLists.txt)
  add_subdirectory(kernel)
endif()

# What the CUDA and HIP plugins share. Each of them links these objects.
set(kernel_folders ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/backends)

# Reads a file, with the text of the project's own headers in place of their includes.
function(pdrt_read_kernel_text name out_text)
  find_file(path ${name} PATHS ${kernel_folders} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE
            REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  unset(path)
  while(text MATCHES "#include <((pdrt|gpu)/[^>]+)>")
    set(directive "${CMAKE_MATCH_0}")
    pdrt_read_kernel_text(${CMAKE_MATCH_1} included)
    string(REPLACE "${directive}" "${included}" text "${text}")
  endwhile()
  set(${out_text} "${text}" PARENT_SCOPE)
endfunction()

set(definitions "")
foreach(name prelude matmul)
  pdrt_read_kernel_text(gpu/kernels/${name}.cuh text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND definitions "const char gpu_${name}_source[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT kernel_text.c CONTENT "${definitions}")

add_library(pdrt_gpu OBJECT
  compiler.c device.c disk_cache.c event.c eviction.c kernel.c library.c matmul.c memory.c stream.c
  text.c variants.c printer/batch.c printer/code.c printer/expression.c printer/schedule.c
  ../common/exit_gate.c ${CMAKE_CURRENT_BINARY_DIR}/kernel_text.c)
pdrt_apply_conventions(pdrt_gpu)
set_target_properties(pdrt_gpu PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(pdrt_gpu PUBLIC ${PROJECT_SOURCE_DIR}/backends)
target_include_directories(pdrt_gpu SYSTEM PRIVATE ${PDRT_XXHASH_INCLUDE_DIR})
target_link_libraries(pdrt_gpu PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

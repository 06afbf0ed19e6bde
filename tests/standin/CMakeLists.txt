# The stand-in driver, under the vendors' file names in a folder that only tests put on the library
# path. It is never installed.
if(NOT TARGET pdrt_gpu)
  return()
endif()

set(drivers ${CMAKE_CURRENT_BINARY_DIR}/lib)

function(pdrt_add_standin_library target name)
  add_library(${target} SHARED ${ARGN})
  pdrt_apply_conventions(${target})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${drivers})
endfunction()

# The number that a vendor's header defines `macro` as.
function(pdrt_read_version header macro out_number)
  file(STRINGS ${header} line REGEX "^#define ${macro} +[0-9]+")
  string(REGEX MATCH "[0-9]+" number "${line}")
  set(${out_number} ${number} PARENT_SCOPE)
endfunction()

# Kernels that were built with another text of these two files are not taken from the folder.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS dialect.inc machine.h)
file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/dialect.inc dialect_hash)
file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/machine.h machine_hash)
get_filename_component(linker_folder ${CMAKE_LINKER} DIRECTORY)

pdrt_add_standin_library(standin libpdrt_standin.so
  build.c device.c fibers.c kernel.c memory.c stream.c)
target_include_directories(standin SYSTEM PRIVATE ${PDRT_XXHASH_INCLUDE_DIR})
target_link_libraries(standin PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
target_compile_definitions(standin PRIVATE
  STANDIN_COMPILER="${CMAKE_C_COMPILER}"
  STANDIN_PATH="${linker_folder}:/usr/bin:/bin"
  STANDIN_DIALECT="${CMAKE_CURRENT_SOURCE_DIR}/dialect.inc"
  STANDIN_DIALECT_HASH="${dialect_hash}${machine_hash}"
  STANDIN_KERNEL_DIR="${CMAKE_CURRENT_BINARY_DIR}/kernels")
set_source_files_properties(fibers.c PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fcf-protection=none")

if(TARGET pdrt_cuda)
  pdrt_read_version(${PDRT_CUDA_INCLUDE_DIR}/cuda.h CUDA_VERSION version)
  math(EXPR major "${version} / 1000")
  set(PDRT_CUDA_MAJOR_VERSION ${major} PARENT_SCOPE)
  string(REGEX REPLACE "^11$" "11.2" major ${major})
  pdrt_add_standin_library(standin_cuda libcuda.so.1 cuda.c)
  pdrt_add_standin_library(standin_nvrtc libnvrtc.so.${major} nvrtc.c)
  target_link_libraries(standin_cuda PRIVATE standin pdrt_cuda_headers)
  target_link_libraries(standin_nvrtc PRIVATE standin pdrt_cuda_headers)
  # Programs that are linked to the real NVRTC ask for symbols of this version.
  target_link_options(standin_nvrtc PRIVATE LINKER:--default-symver)
  set(PDRT_STANDIN_NVRTC ${drivers}/libnvrtc.so.${major} PARENT_SCOPE)
  add_dependencies(standin_cuda standin_nvrtc pdrt_cuda)
endif()

if(TARGET pdrt_hip)
  pdrt_read_version(${PDRT_HIP_INCLUDE_DIR}/hip/hip_version.h HIP_VERSION_MAJOR major)
  pdrt_add_standin_library(standin_hip libamdhip64.so.${major} hip.c)
  target_link_libraries(standin_hip PRIVATE standin pdrt_hip_headers)
  add_custom_command(TARGET standin_hip POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
    libamdhip64.so.${major} ${drivers}/libhiprtc.so.${major})
  pdrt_read_version(${PDRT_HIP_INCLUDE_DIR}/hip/hip_version.h HIP_VERSION_MINOR minor)
  set(PDRT_HIP_VERSION ${major}.${minor} PARENT_SCOPE)
  set(PDRT_STANDIN_HIPRTC ${drivers}/libhiprtc.so.${major} PARENT_SCOPE)
  add_dependencies(standin_hip pdrt_hip)
endif()

foreach(backend cuda hip)
  if(TARGET pdrt_${backend})
    pdrt_add_test_backend(${backend} PDRT_BACKEND=${backend} LD_LIBRARY_PATH=${drivers}
                          PDRT_PLUGINS_CONF=${PDRT_PLUGIN_DIR}/plugins.conf
                          PDRT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
  endif()
endforeach()

set(PDRT_TEST_GPU "" CACHE STRING "A real device, such as cuda:0, to run tests named *.gpu on")
if(PDRT_TEST_GPU)
  pdrt_add_test_backend(gpu PDRT_BACKEND=${PDRT_TEST_GPU}
                        PDRT_PLUGINS_CONF=${PDRT_PLUGIN_DIR}/plugins.conf)
endif()

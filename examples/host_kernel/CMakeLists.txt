# Unlike pdrt, this host links the driver and NVRTC, so it needs the toolkit's libraries too.
if(NOT TARGET pdrt_cuda)
  return()
endif()
set(folders HINTS ${PDRT_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib lib64/stubs lib/stubs stubs)
find_library(PDRT_CUDA_DRIVER_LIBRARY cuda ${folders})
find_library(PDRT_NVRTC_LIBRARY nvrtc ${folders})
if(PDRT_CUDA_DRIVER_LIBRARY AND PDRT_NVRTC_LIBRARY)
  add_executable(host_kernel main.c)
  pdrt_apply_conventions(host_kernel)
  target_link_libraries(host_kernel PRIVATE
    pdrt::pdrt pdrt_cuda_headers ${PDRT_CUDA_DRIVER_LIBRARY} ${PDRT_NVRTC_LIBRARY})
  add_dependencies(host_kernel pdrt_cuda)
endif()

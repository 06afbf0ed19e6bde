# One folder per plugin, besides gpu/ and common/, which they share. A vendor's plugin is left out
# where its toolkit is missing.
add_subdirectory(cpu)

option(PDRT_WITH_CUDA "Build the CUDA plugin where the toolkit's headers are found" ON)
option(PDRT_WITH_HIP "Build the HIP plugin where its headers are found" ON)
find_path(PDRT_XXHASH_INCLUDE_DIR xxhash.h)
find_path(PDRT_CUDA_INCLUDE_DIR cuda.h PATH_SUFFIXES include
          HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda)
find_path(PDRT_HIP_INCLUDE_DIR hip/hip_runtime_api.h PATH_SUFFIXES include
          HINTS ENV ROCM_PATH PATHS /opt/rocm)

foreach(VENDOR CUDA HIP)
  string(TOLOWER ${VENDOR} vendor)
  if(NOT PDRT_WITH_${VENDOR})
    add_feature_info(${VENDOR} OFF "PDRT_WITH_${VENDOR} is off")
  elseif(NOT PDRT_${VENDOR}_INCLUDE_DIR)
    add_feature_info(${VENDOR} OFF "its headers are missing (set PDRT_${VENDOR}_INCLUDE_DIR)")
  elseif(NOT PDRT_XXHASH_INCLUDE_DIR)
    add_feature_info(${VENDOR} OFF "xxhash.h is missing (libxxhash-dev)")
  else()
    add_feature_info(${VENDOR} ON "libpdrt_${vendor}.so, from ${PDRT_${VENDOR}_INCLUDE_DIR}")
    add_library(pdrt_${vendor}_headers INTERFACE)
    target_include_directories(pdrt_${vendor}_headers SYSTEM INTERFACE
                               ${PDRT_${VENDOR}_INCLUDE_DIR})
    if(NOT TARGET pdrt_gpu)
      add_subdirectory(gpu)
    endif()
    add_subdirectory(${vendor})
  endif()
endforeach()

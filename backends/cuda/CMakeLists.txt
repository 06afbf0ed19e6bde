# The driver and NVRTC are opened at run time, so only the toolkit's headers are needed.
pdrt_add_plugin(pdrt_cuda driver.c nvrtc.c ../gpu/range.c ../gpu/table.c)
target_compile_definitions(pdrt_cuda PRIVATE PDRT_GPU_HAS_RANGES)
target_link_libraries(pdrt_cuda PRIVATE pdrt_gpu pdrt_cuda_headers)

# The runtime and hipRTC are opened at run time, so only HIP's headers are needed.
pdrt_add_plugin(pdrt_hip hiprtc.c runtime.c ../gpu/table.c)
target_link_libraries(pdrt_hip PRIVATE pdrt_gpu pdrt_hip_headers)
target_compile_definitions(pdrt_hip_headers INTERFACE __HIP_PLATFORM_AMD__)

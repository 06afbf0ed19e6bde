target_sources(pdrt_objects PRIVATE backends.c bracket.c device.c device_memory.c runtime.c)

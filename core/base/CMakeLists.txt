target_sources(pdrt_objects PRIVATE error.c host_memory.c shape.c text.c)

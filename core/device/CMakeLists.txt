target_sources(pdrt_objects PRIVATE backends.c runtime.c)

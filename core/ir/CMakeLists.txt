target_sources(pdrt_objects PRIVATE verify.c)

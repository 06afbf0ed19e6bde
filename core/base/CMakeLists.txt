target_sources(pdrt_objects PRIVATE
  error.c fork.c host_memory.c log.c parse.c settings.c shape.c text.c trace.c version.c)

target_sources(pdrt_objects PRIVATE
  backends.c bracket.c device.c device_memory.c execute.c kernel_cache.c lowering_cache.c monitor.c
  runtime.c span.c stopwatch.c submit.c tally.c)

target_sources(pdrt_cpu_objects PRIVATE blocks.c matmul.c relay.c)
# The tiles are unrolled by hand; -O3 would only make copies of their loops.
pdrt_cpu_add_isa_sources(strip_f32 SOURCES strip.c DEFINITIONS ELEMENT_BYTES=4
  OPTIONS $<$<CONFIG:Release>:-O2>)
pdrt_cpu_add_isa_sources(strip_f64 SOURCES strip.c DEFINITIONS ELEMENT_BYTES=8
  OPTIONS $<$<CONFIG:Release>:-O2>)

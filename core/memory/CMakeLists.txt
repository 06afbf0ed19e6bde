target_sources(pdrt_objects PRIVATE
  address_table.c allocator.c backing.c buffer.c heap.c recorder.c report.c wrap.c)

target_sources(pdrt_objects PRIVATE
  address_table.c allocator.c backing.c buffer.c collector.c heap.c identity_set.c latch.c
  recorder.c report.c wrap.c)

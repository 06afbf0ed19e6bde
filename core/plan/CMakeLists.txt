target_sources(pdrt_objects PRIVATE
  arena.c buffer.c check.c first_fit.c graph.c liveness.c packing.c problem.c reuse_pass.c
  reuse_pool.c skyline.c sort.c span_index.c usage.c variable.c workspace.c)

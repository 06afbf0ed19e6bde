# Offset packing.
target_sources(pdrt_objects PRIVATE
  buffer.c check.c chooser.c first_fit.c interlock.c packing.c partial.c problem.c profile.c
  search.c skyline.c sort.c span_index.c workspace.c)
# Variables and operations.
target_sources(pdrt_objects PRIVATE
  arena.c graph.c liveness.c reuse_pass.c reuse_pool.c usage.c variable.c)

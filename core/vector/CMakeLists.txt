target_sources(pdrt_objects PRIVATE
  call.c element.c evaluate.c formulas.c gather.c histogram.c id_groups.c matmul.c random.c
  scatter.c transfer.c vector.c)
target_sources(pdrt_objects PRIVATE
  host_fill.c lod.c lod_ids.c mirror.c mirror_write.c pool.c selected_rows.c state_map.c)

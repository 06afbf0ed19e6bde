target_sources(pdrt_objects PRIVATE
  call.c element.c evaluate.c formulas.c gather.c histogram.c host_fill.c id_groups.c lod.c
  lod_ids.c matmul.c mirror.c mirror_write.c pool.c random.c scatter.c selected_rows.c state_map.c
  transfer.c vector.c)

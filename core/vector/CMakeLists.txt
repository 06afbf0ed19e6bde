target_sources(pdrt_objects PRIVATE
  call.c element.c evaluate.c formulas.c gather.c histogram.c id_groups.c matmul.c random.c
  scatter.c transfer.c vector.c)

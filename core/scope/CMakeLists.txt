target_sources(pdrt_objects PRIVATE
  collect.c holdings.c lookup.c names.c table.c tree.c value.c vector_array.c)

target_sources(pdrt_objects PRIVATE lookup.c names.c table.c tree.c value.c)

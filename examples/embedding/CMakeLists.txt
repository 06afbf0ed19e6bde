add_executable(pdrt-embedding batch.c main.c model.c)
pdrt_apply_conventions(pdrt-embedding)
target_link_libraries(pdrt-embedding PRIVATE pdrt::pdrt)

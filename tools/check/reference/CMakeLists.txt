# What kernels and matrix products compute by definition, and a way to write kernels. It links
# nothing of pdrt, so tests and test plugins can use it too.
add_library(pdrt_reference STATIC arithmetic.c evaluate.c product.c value.c writer.c)
pdrt_apply_conventions(pdrt_reference)
target_include_directories(pdrt_reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pdrt_reference PUBLIC m)

/* Chooses a variant of kernels/matmul.cuh and launches it. */
#include "gpu/matmul.h"

#include "gpu/launch.h"

/* A variant's key is its tile's side, plus these. */
enum { IS_F64 = 1, A_TRANSPOSED = 2, B_TRANSPOSED = 4, FLAGS = 7 };

/* About as many as a large device has multiprocessors. */
enum { SMALLEST_TILE = 32, ENOUGH_BLOCKS = 120 };

static void print_variant(gpu_text *text, const void *subject, uint32_t key) {
  (void)subject;
  const char *type = key & IS_F64 ? "f64" : "f32";
  gpu_print(text,
            "typedef %s real;\n"
            "typedef pack_%s real_pack;\n"
            "FUNCTION real real_fma(real a, real b, real c) { return %s(a, b, c); }\n"
            "enum { TILE = %u, A_TRANSPOSED = %d, B_TRANSPOSED = %d };\n%s",
            type, type, key & IS_F64 ? "fma" : "fmaf", key & ~(uint32_t)FLAGS,
            (key & A_TRANSPOSED) != 0, (key & B_TRANSPOSED) != 0, gpu_matmul_source);
}

static uint64_t count_tiles(const pdrt_backend_matmul *product, uint32_t tile) {
  return gpu_divide_up(product->m, tile) * gpu_divide_up(product->n, tile);
}

/* A chain cannot be split, so only smaller tiles spread a small product over the device. */
static uint32_t choose_tile(const pdrt_backend_matmul *product) {
  uint32_t tile = product->type == PDRT_F64 ? 64 : 128;
  uint64_t shorter_side = product->m < product->n ? product->m : product->n;
  while (tile > SMALLEST_TILE && (shorter_side <= tile / 2 ||
                                  count_tiles(product, tile) * product->batch < ENOUGH_BLOCKS)) {
    tile /= 2;
  }
  return tile;
}

static gpu_matrix describe_matrix(const pdrt_backend_matrix *matrix, size_t element_bytes) {
  uint64_t offsets =
      (uintptr_t)matrix->address | (matrix->row_stride | matrix->batch_stride) * element_bytes;
  return (gpu_matrix){matrix->address, (int64_t)matrix->row_stride, (int64_t)matrix->batch_stride,
                      gpu_is_pack_aligned(offsets, element_bytes)};
}

pdrt_status gpu_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                       const pdrt_backend_matmul *product) {
  if (product->type != PDRT_F32 && product->type != PDRT_F64) {
    return device->host->fail(PDRT_UNSUPPORTED, "%s has no matrix product of %s",
                              vendor_backend_name, pdrt_type_name(product->type));
  }
  uint32_t tile = choose_tile(product);
  uint32_t key = tile | (product->type == PDRT_F64 ? IS_F64 : 0) |
                 (product->a.transposed ? A_TRANSPOSED : 0) |
                 (product->b.transposed ? B_TRANSPOSED : 0);
  void *function = NULL;
  PDRT_TRY(gpu_variants_find(device, &device->products, key, print_variant, NULL, &function));

  size_t element_bytes = pdrt_type_size(product->type);
  gpu_product parameters = {.batch = (int64_t)product->batch,
                            .m = (int64_t)product->m,
                            .n = (int64_t)product->n,
                            .k = (int64_t)product->k,
                            .alpha = product->alpha,
                            .beta = product->beta,
                            .a = describe_matrix(&product->a, element_bytes),
                            .b = describe_matrix(&product->b, element_bytes),
                            .c = describe_matrix(&product->c, element_bytes)};
  vendor_launch launch = {gpu_blocks_for(count_tiles(product, tile), 1, GPU_MAX_BLOCKS_X),
                          gpu_blocks_for(product->batch, 1, GPU_MAX_BLOCKS_Y), GPU_THREADS,
                          &parameters, sizeof parameters};
  return gpu_launch(device, stream, function, &launch);
}

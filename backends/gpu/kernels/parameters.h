/* What the host and the kernels must agree on. Both compile this text. */
#ifndef PDRT_GPU_KERNELS_PARAMETERS_H
#define PDRT_GPU_KERNELS_PARAMETERS_H

#ifndef PDRT_MATH_EMBEDDED
#include <stdint.h>
#endif

enum {
  GPU_THREADS = 256,      /* in a block */
  GPU_MOST_THREADS = 512, /* in a block that shares one long row */
  GPU_LANES = 32,
  GPU_CHUNK = 4096,
  GPU_TILE_COLUMNS = GPU_THREADS / GPU_LANES,
  GPU_PACK = 4 /* elements in one wide access */
};

#define GPU_PACK_ALIGNMENT(element_bytes) ((element_bytes) < 4 ? GPU_PACK * (element_bytes) : 16)

/* The first parameter of a kernel printed from the IR. Its operands follow, then its scalars. */
typedef struct gpu_grid {
  int64_t rows, columns;
  int64_t segment_count, segment_rows;
  const int64_t *segment_offsets;
  uint64_t *fault;
  int64_t lane_bits; /* where threads work alone, 2^lane_bits of each block share a row */
} gpu_grid;

/* Laid out as pdrt_ir_operand. */
typedef struct gpu_operand {
  void *address;
  int64_t row_stride, column_stride;
  uint64_t height;
} gpu_operand;

typedef struct gpu_matrix {
  void *address;
  int64_t row_stride, batch_stride;
  int64_t wide; /* every row is aligned for wide accesses */
} gpu_matrix;

/* The one parameter of the matrix product. */
typedef struct gpu_product {
  int64_t batch, m, n, k;
  double alpha, beta;
  gpu_matrix a, b, c;
} gpu_product;

#endif

/* The SIMD part of the matrix product, for one element type and one instruction set.
 *
 * A panel is a few registers' width of b's columns, over a range of k. Packed, it is one row after
 * another, each padded to whole registers. A strip is some rows of a times one panel; it is
 * computed a tile of rows at a time, with the tile's chains in registers. All steps are in bytes.
 */
#ifndef PDRT_CPU_MATMUL_STRIP_H
#define PDRT_CPU_MATMUL_STRIP_H

#include <stdbool.h>
#include <stddef.h>

#include "sizes.h"

#define PDRT_CPU_TILE_ROWS 6
#define PDRT_CPU_TRANSPOSED_VECTORS 2 /* the width of a strip for `extend_transposed` */
#define PDRT_CPU_LINE_BYTES 64

typedef struct pdrt_cpu_view {
  char *address;
  size_t row_step, column_step;
} pdrt_cpu_view;

/* Memory to prefetch while computing: `runs` runs of `bytes` each, `step` apart. */
typedef struct pdrt_cpu_lookahead {
  const char *address;
  size_t runs, step, bytes;
} pdrt_cpu_lookahead;

typedef struct pdrt_cpu_strip {
  size_t rows, columns, depth;
  pdrt_cpu_view a;

  /* NULL if the panel is packed already. Otherwise the first tile reads it from here, and packs it
   * on the way unless `packed` is NULL, which needs there to be no other tile. */
  const char *b;
  size_t b_step;
  char *packed;
  pdrt_cpu_lookahead next_panel;

  /* Unfinished chains, laid out like a packed panel. They start from here if `resume`, and go back
   * here if `c` is NULL. Otherwise the results go to `c`, whose columns are adjacent. */
  char *chains;
  bool resume;
  char *c;
  size_t c_step;
  double alpha, beta;
} pdrt_cpu_strip;

typedef struct pdrt_cpu_strip_code {
  size_t element_bytes;
  size_t lanes;
  size_t panel_columns; /* the most; a power of two */
  void (*multiply)(const pdrt_cpu_strip *strip);
  /* Packs the strip's panel from a `b` whose columns are `column_step` apart. */
  void (*pack_transposed)(const pdrt_cpu_strip *strip, const char *b, size_t column_step);
  /* Computes the chains straight from such a `b`, for rows too few to repay packing it. */
  void (*extend_transposed)(const pdrt_cpu_strip *strip, const char *b, size_t column_step);
  /* Turns the strip's chains into results, in a `c` of any steps. */
  void (*finish)(const pdrt_cpu_strip *strip, pdrt_cpu_view c);
} pdrt_cpu_strip_code;

#endif

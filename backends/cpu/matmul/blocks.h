/* One thread's product, cut into blocks that suit the caches. */
#ifndef PDRT_CPU_MATMUL_BLOCKS_H
#define PDRT_CPU_MATMUL_BLOCKS_H

#include "strip.h"

/* One of the two steps of each view is the element's size. */
typedef struct pdrt_cpu_product {
  const pdrt_cpu_strip_code *code;
  size_t m, n, k;
  double alpha, beta;
  pdrt_cpu_view a, b, c;
} pdrt_cpu_product;

/* The view that starts at (row, column). */
static inline pdrt_cpu_view pdrt_cpu_view_from(pdrt_cpu_view view, size_t row, size_t column) {
  view.address += row * view.row_step + column * view.column_step;
  return view;
}

/* The strip of all rows, all of k and every column, for the caller to narrow. */
static inline pdrt_cpu_strip pdrt_cpu_product_strip(const pdrt_cpu_product *product, char *packed,
                                                    char *chains) {
  return (pdrt_cpu_strip){
      .rows = product->m,
      .columns = product->n,
      .depth = product->k,
      .a = product->a,
      .b = product->b.address,
      .b_step = product->b.row_step,
      .packed = packed,
      .next_panel = {NULL, 0, 0, 0},
      .chains = chains,
      .resume = false,
      .c = product->c.address,
      .c_step = product->c.row_step,
      .alpha = product->alpha,
      .beta = product->beta,
  };
}

/* `scratch` has PDRT_CPU_SCRATCH_BYTES. */
void pdrt_cpu_product_compute(const pdrt_cpu_product *product, char *scratch);

#endif

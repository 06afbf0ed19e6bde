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

/* `scratch` has PDRT_CPU_SCRATCH_BYTES. */
void pdrt_cpu_product_compute(const pdrt_cpu_product *product, char *scratch);

#endif

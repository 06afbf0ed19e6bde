#include "reference/product.h"

#include <math.h>

#include "reference/value.h"

static void *element(pdrt_type type, const pdrt_backend_matrix *matrix, uint64_t number,
                     uint64_t row, uint64_t column) {
  uint64_t index =
      matrix->transposed ? column * matrix->row_stride + row : row * matrix->row_stride + column;
  return (char *)matrix->address + (number * matrix->batch_stride + index) * pdrt_type_size(type);
}

static double read_real(pdrt_type type, const void *address) {
  return type == PDRT_F32 ? *(const float *)address : *(const double *)address;
}

static double fused(pdrt_type type, double a, double b, double c) {
  return type == PDRT_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static void compute_one(const pdrt_backend_matmul *product, uint64_t number, uint64_t row,
                        uint64_t column) {
  pdrt_type type = product->type;
  double chain = 0;
  for (uint64_t k = 0; k < product->k; k++) {
    chain = fused(type, read_real(type, element(type, &product->a, number, row, k)),
                  read_real(type, element(type, &product->b, number, k, column)), chain);
  }
  void *result = element(type, &product->c, number, row, column);
  double kept = product->beta == 0 ? 0 : product->beta * read_real(type, result);
  value_store(type, result, value_from_real(type, fused(type, product->alpha, chain, kept)));
}

void reference_matmul(const pdrt_backend_matmul *product) {
  for (uint64_t number = 0; number < product->batch; number++) {
    for (uint64_t row = 0; row < product->m; row++) {
      for (uint64_t column = 0; column < product->n; column++) {
        compute_one(product, number, row, column);
      }
    }
  }
}

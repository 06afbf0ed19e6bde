/* The matrix product as an operation. */
#ifndef PDRT_VECTOR_MATMUL_H
#define PDRT_VECTOR_MATMUL_H

#include <pdrt/matmul.h>

#include "ir/lowering.h"

enum { PDRT_MATMUL_C, PDRT_MATMUL_A, PDRT_MATMUL_B, PDRT_MATMUL_PARAMETER_COUNT };

/* Without padding, since it is compared as bytes. */
typedef struct pdrt_matmul_key {
  double alpha, beta;
  uint32_t transpose_a, transpose_b;
} pdrt_matmul_key;

/* The options have passed pdrt_options_read. */
pdrt_matmul_key pdrt_matmul_key_of(const pdrt_matmul_options *options);

/* The operation points to the key. */
pdrt_op pdrt_matmul_op(const pdrt_matmul_key *key);

#endif

/* The matrix product, in f32 or f64. */
#ifndef PDRT_MATMUL_H
#define PDRT_MATMUL_H

#include <pdrt/expr.h>
#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_matmul_options {
  size_t struct_size;
  /* Swap an operand's last two dimensions. */
  bool transpose_a;
  bool transpose_b;
  /* An alpha of 0 means 1, unless `has_alpha` says that it is meant. */
  bool has_alpha;
  double alpha;
  double beta;
  /* For row and batch strides; NULL is the vector's own shape. No stride is negative, a matrix has
   * a stride of 1 along its rows or its columns, and c along its rows. */
  const pdrt_layout *a_layout;
  const pdrt_layout *b_layout;
  const pdrt_layout *c_layout;
} pdrt_matmul_options;

/* c = alpha * a @ b + beta * c, with NumPy's shapes: the last two dimensions are the matrix, those
 * before it broadcast as a batch, and one dimension alone is a row of a or a column of b.
 *
 * Each result is fma(alpha, chain, beta * c), where the chain is fused multiply-adds in order of k,
 * so every backend gives the same bits. Where beta is 0, c is not read. */
PDRT_API pdrt_status pdrt_vector_matmul(pdrt_vector *c, pdrt_vector *a, pdrt_vector *b,
                                        const pdrt_matmul_options *options, pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif

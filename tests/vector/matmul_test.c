#include <math.h>

#include "vector/harness.h"

typedef struct operand {
  pdrt_layout layout; /* two batch dimensions, then the matrix as it is stored */
  bool is_plain, is_transposed;
  number *values;
  pdrt_vector *vector;
} operand;

static bool chance(uint64_t *seed, uint64_t one_in) {
  return !test_random_below(seed, one_in);
}

static operand make_operand(pdrt_type type, pdrt_shape shape, bool is_input, uint64_t *seed) {
  operand self = {.is_plain = chance(seed, 2), .is_transposed = is_input && chance(seed, 2)};
  self.layout.shape = shape;
  if (self.is_transposed) {
    self.layout.shape.dims[2] = shape.dims[3];
    self.layout.shape.dims[3] = shape.dims[2];
  }
  size_t size = 1;
  for (size_t i = 4; i--;) {
    if (!self.is_plain && i < 3) size += test_random_below(seed, 3);
    bool repeats = !self.is_plain && is_input && i < 3 && chance(seed, 4);
    self.layout.strides[i] = repeats ? 0 : (ptrdiff_t)size;
    size *= self.layout.shape.dims[i];
  }
  self.layout.start = self.is_plain ? 0 : 3;
  size += self.layout.start;
  self.values = sample_numbers(type, size, false, seed);
  self.vector =
      new_vector(type, self.is_plain ? self.layout.shape : pdrt_shape_1d(size), self.values);
  return self;
}

static double *element(const operand *self, const size_t batch[2], size_t row, size_t column) {
  size_t at[] = {batch[0], batch[1], self->is_transposed ? column : row,
                 self->is_transposed ? row : column};
  size_t index = self->layout.start;
  for (size_t i = 0; i < 4; i++) {
    index += at[i] % self->layout.shape.dims[i] * (size_t)self->layout.strides[i];
  }
  return &self->values[index].real;
}

static double fused(pdrt_type type, double a, double b, double c) {
  return type == PDRT_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static void multiply_by_hand(const operand *a, const operand *b, const operand *c, size_t depth,
                             double alpha, double beta) {
  pdrt_type type = pdrt_vector_type(c->vector);
  const size_t *dims = c->layout.shape.dims;
  for (size_t at = 0; at < shape_size(c->layout.shape); at++) {
    size_t matrix = at / dims[3] / dims[2];
    size_t batch[] = {matrix / dims[1], matrix % dims[1]};
    size_t row = at / dims[3] % dims[2];
    double chain = 0;
    for (size_t k = 0; k < depth; k++) {
      chain = fused(type, *element(a, batch, row, k), *element(b, batch, k, at % dims[3]), chain);
    }
    double *result = element(c, batch, row, at % dims[3]);
    *result = fused(type, alpha, chain, beta ? fused(type, beta, *result, -0.0) : 0);
  }
}

static void check_product(pdrt_type type, uint64_t *seed) {
  static const size_t extents[] = {0, 1, 1, 1, 2, 3, 5, 7, 17, 33};
  size_t sizes[3];
  for (size_t i = 0; i < 3; i++) sizes[i] = extents[test_random_below(seed, COUNT_OF(extents))];
  pdrt_shape shapes[] = {{4, {1, 1, sizes[0], sizes[2]}},
                         {4, {1, 1, sizes[2], sizes[1]}},
                         {4, {1, 1, sizes[0], sizes[1]}}};
  for (size_t i = 0; i < 4; i++) {
    if (chance(seed, 2)) shapes[i / 2].dims[i % 2] = shapes[2].dims[i % 2] = 2 + i % 2;
  }
  operand a = make_operand(type, shapes[0], true, seed);
  operand b = make_operand(type, shapes[1], true, seed);
  operand c = make_operand(type, shapes[2], false, seed);
  pdrt_matmul_options options = {sizeof options,
                                 a.is_transposed,
                                 b.is_transposed,
                                 chance(seed, 2),
                                 chance(seed, 3) ? 0 : 0.3,
                                 chance(seed, 3) ? 0 : -1.7,
                                 a.is_plain ? NULL : &a.layout,
                                 b.is_plain ? NULL : &b.layout,
                                 c.is_plain ? NULL : &c.layout};
  assert_ok(pdrt_vector_matmul(c.vector, a.vector, b.vector, &options, NULL));
  multiply_by_hand(&a, &b, &c, sizes[2],
                   options.alpha == 0 && !options.has_alpha ? 1 : options.alpha, options.beta);
  check_holds(c.vector, c.values, "matmul");
  end_case();
}

static void check_products(void) {
  static uint64_t seed = 1;
  for (size_t i = harness_is_slow() ? 4 : 120; i--;) {
    check_product(i % 4 ? PDRT_F32 : PDRT_F64, &seed);
  }
}

static void products_are_chains_of_fused_multiply_adds(void **state) {
  (void)state;
  for_each_processor(check_products);
}

static pdrt_vector *square(double a, double b, double c, double d) {
  return reshaped(vector_of(PDRT_F32, a, b, c, d), pdrt_shape_2d(2, 2));
}

static void one_dimension_is_a_row_or_a_column(void **state) {
  (void)state;
  pdrt_vector *line = vector_of(PDRT_F32, 1, 10);
  pdrt_vector *result = vector_of(PDRT_F32, NAN, NAN);
  pdrt_vector *dot = new_vector(PDRT_F32, (pdrt_shape){0}, NULL);
  assert_ok(pdrt_vector_matmul(result, line, square(1, 2, 3, 4), NULL, NULL));
  assert_holds(result, 31, 42);
  assert_ok(pdrt_vector_matmul(result, square(1, 2, 3, 4), line, NULL, NULL));
  assert_holds(result, 21, 43);
  assert_ok(pdrt_vector_matmul(dot, line, line, NULL, NULL));
  assert_holds(dot, 101);
}

static void beta_of_zero_never_reads_c(void **state) {
  (void)state;
  pdrt_vector *c = square(NAN, INFINITY, NAN, NAN);
  pdrt_matmul_options options = {sizeof options, .alpha = 2};
  assert_ok(pdrt_vector_matmul(c, square(1, 2, 3, 4), square(1, 0, 0, 1), &options, NULL));
  assert_holds(c, 2, 4, 6, 8);
}

static void operands_that_overlap_c_are_read_first(void **state) {
  (void)state;
  pdrt_vector *x = square(1, 2, 3, 4);
  pdrt_matmul_options options = {sizeof options, .beta = 1};
  assert_ok(pdrt_vector_matmul(x, x, x, &options, NULL));
  assert_holds(x, 8, 12, 18, 26);
}

static void unsuitable_operands_change_nothing(void **state) {
  (void)state;
  pdrt_vector *c = square(1, 2, 3, 4);
  pdrt_vector *a = square(5, 6, 7, 8);
  pdrt_vector *wide = new_vector(PDRT_F32, pdrt_shape_2d(2, 3), NULL);
  pdrt_vector *whole = new_vector(PDRT_I32, pdrt_shape_2d(2, 2), NULL);
  assert_fails(pdrt_vector_matmul(c, wide, a, NULL, NULL), PDRT_SHAPE_MISMATCH, "[2,3] by [2,2]");
  assert_fails(pdrt_vector_matmul(c, a, wide, NULL, NULL), PDRT_SHAPE_MISMATCH, "must have [2,3]");
  assert_fails(pdrt_vector_matmul(c, a, whole, NULL, NULL), PDRT_TYPE_MISMATCH, "f32 and i32");
  assert_fails(pdrt_vector_matmul(whole, a, a, NULL, NULL), PDRT_TYPE_MISMATCH, "must be f32");

  pdrt_layout layout = {pdrt_shape_2d(2, 2), {3, 2}};
  pdrt_matmul_options options = {sizeof options, .a_layout = &layout};
  assert_fails(pdrt_vector_matmul(c, a, a, &options, NULL), PDRT_OUT_OF_RANGE, "of 'a' reaches");
  assert_fails(pdrt_vector_matmul(c, wide, a, &options, NULL), PDRT_UNSUPPORTED, "strides (3, 2)");
  layout = (pdrt_layout){pdrt_shape_2d(2, 2), {-2, 1}, 2};
  assert_fails(pdrt_vector_matmul(c, a, a, &options, NULL), PDRT_UNSUPPORTED, "negative");
  layout = (pdrt_layout){pdrt_shape_2d(2, 2), {1, 1}};
  options = (pdrt_matmul_options){sizeof options, .c_layout = &layout};
  assert_fails(pdrt_vector_matmul(c, a, a, &options, NULL), PDRT_INVALID_ARGUMENT,
               "overlaps itself");
  assert_holds(c, 1, 2, 3, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(products_are_chains_of_fused_multiply_adds),
      harness_test(one_dimension_is_a_row_or_a_column),
      harness_test(beta_of_zero_never_reads_c),
      harness_test(operands_that_overlap_c_are_read_first),
      harness_test(unsuitable_operands_change_nothing),
  };
  return harness_run(tests);
}

/* Products against a plain loop of fused multiply-adds, bit for bit. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixture.h"

static const char *const isas[] = {"baseline", "avx2", "avx512"};
static fixture devices[COUNT_OF(isas)];
static uint64_t seed = 1;

/* A matrix between two pages that fault, flush against one of them. Gaps hold NaN. */
typedef struct guarded {
  char *mapping;
  size_t mapping_bytes, bytes;
} guarded;

static size_t below(size_t bound) {
  return test_random_below(&seed, bound);
}

static size_t position(const pdrt_backend_matrix *matrix, size_t i, size_t row, size_t column) {
  size_t line = matrix->transposed ? column : row, along = matrix->transposed ? row : column;
  return i * matrix->batch_stride + line * matrix->row_stride + along;
}

static void fill(const pdrt_backend_matmul *product, const pdrt_backend_matrix *matrix, size_t rows,
                 size_t columns) {
  for (size_t i = 0; i < product->batch; i++) {
    for (size_t row = 0; row < rows; row++) {
      for (size_t column = 0; column < columns; column++) {
        double value = (double)(int64_t)test_random(&seed) * 0x1p-63;
        size_t at = position(matrix, i, row, column);
        if (product->type == PDRT_F32) ((float *)matrix->address)[at] = (float)value;
        if (product->type == PDRT_F64) ((double *)matrix->address)[at] = value;
      }
    }
  }
}

static guarded place(const pdrt_backend_matmul *product, pdrt_backend_matrix *matrix, size_t rows,
                     size_t columns) {
  if (rows == 0 || columns == 0) return (guarded){0};
  matrix->row_stride = (matrix->transposed ? rows : columns) + (below(2) ? 0 : below(20));
  bool broadcast = matrix != &product->c && below(4) == 0;
  matrix->batch_stride = broadcast ? 0 : position(matrix, 0, rows - 1, columns - 1) + 1 + below(3);
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  guarded memory = {.bytes = (position(matrix, product->batch - 1, rows - 1, columns - 1) + 1) *
                             pdrt_type_size(product->type)};
  size_t usable = (memory.bytes + page - 1) / page * page;
  memory.mapping_bytes = usable + 2 * page;
  memory.mapping = mmap(NULL, memory.mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(memory.mapping + page, usable, PROT_READ | PROT_WRITE), 0);
  matrix->address = memory.mapping + page + (below(4) ? usable - memory.bytes : 0);
  memset(matrix->address, 0xff, memory.bytes);
  if (matrix != &product->c || product->beta != 0) fill(product, matrix, rows, columns);
  return memory;
}

static void expect_f32(const pdrt_backend_matmul *product, size_t i, size_t row, size_t column,
                       float *result) {
  const float *a = product->a.address, *b = product->b.address;
  float chain = 0;
  for (size_t step = 0; step < product->k; step++) {
    chain = fmaf(a[position(&product->a, i, row, step)], b[position(&product->b, i, step, column)],
                 chain);
  }
  *result = fmaf((float)product->alpha, chain, product->beta ? (float)product->beta * *result : 0);
}

static void expect_f64(const pdrt_backend_matmul *product, size_t i, size_t row, size_t column,
                       double *result) {
  const double *a = product->a.address, *b = product->b.address;
  double chain = 0;
  for (size_t step = 0; step < product->k; step++) {
    chain = fma(a[position(&product->a, i, row, step)], b[position(&product->b, i, step, column)],
                chain);
  }
  *result = fma(product->alpha, chain, product->beta ? product->beta * *result : 0);
}

static void expect(const pdrt_backend_matmul *product, void *c) {
  for (size_t i = 0; i < product->batch; i++) {
    for (size_t row = 0; row < product->m; row++) {
      for (size_t column = 0; column < product->n; column++) {
        size_t at = position(&product->c, i, row, column);
        if (product->type == PDRT_F32) expect_f32(product, i, row, column, (float *)c + at);
        if (product->type == PDRT_F64) expect_f64(product, i, row, column, (double *)c + at);
      }
    }
  }
}

static void compare_everywhere(const pdrt_backend_matmul *product, size_t c_bytes) {
  static const uint32_t thread_counts[] = {1, 2, 7, 12};
  if (!product->c.address) fail_test("c is empty");
  char *before = test_malloc(c_bytes), *expected = test_malloc(c_bytes);
  memcpy(before, product->c.address, c_bytes);
  memcpy(expected, before, c_bytes);
  expect(product, expected);
  size_t baseline_round = below(COUNT_OF(thread_counts)); /* it is slow, so it runs once */
  for (size_t isa = 0; isa < COUNT_OF(isas); isa++) {
    for (size_t round = 0; round < COUNT_OF(thread_counts); round++) {
      uint32_t threads = thread_counts[round];
      if (isa == 0 && round != baseline_round) continue;
      memcpy(product->c.address, before, c_bytes);
      assert_ok(cpu->stream_set_threads(devices[isa].device, devices[isa].stream, threads));
      assert_ok(cpu->matmul(devices[isa].device, devices[isa].stream, product));
      if (memcmp(product->c.address, expected, c_bytes) == 0) continue;
      fail_test("%s on %s with %u threads: %zu of %zu x %zu x %zu, transposed %d %d, beta %g",
                pdrt_type_name(product->type), isas[isa], threads, (size_t)product->batch,
                (size_t)product->m, (size_t)product->n, (size_t)product->k, product->a.transposed,
                product->b.transposed, product->beta);
    }
  }
  test_free(before);
  test_free(expected);
}

/* The bits of `form` choose the type and the two transposes. The rest is random. */
static void check(size_t batch, size_t m, size_t n, size_t k, size_t form) {
  static const double factors[] = {1, -0.75, 3.125, 0};
  pdrt_backend_matmul product = {
      .struct_size = sizeof product,
      .type = form & 4 ? PDRT_F64 : PDRT_F32,
      .batch = batch,
      .m = m,
      .n = n,
      .k = k,
      .a.transposed = form & 1,
      .b.transposed = form & 2,
  };
  product.alpha = factors[below(16) ? below(3) : 3];
  product.beta = below(2) ? 0 : factors[below(3)];
  guarded memory[3];
  memory[0] = place(&product, &product.a, m, k);
  memory[1] = place(&product, &product.b, k, n);
  memory[2] = place(&product, &product.c, m, n);
  compare_everywhere(&product, memory[2].bytes);
  for (size_t i = 0; i < COUNT_OF(memory); i++) {
    if (memory[i].mapping) munmap(memory[i].mapping, memory[i].mapping_bytes);
  }
}

static void check_every_form(size_t batch, size_t m, size_t n, size_t k) {
  for (size_t form = 0; form < 8; form++) check(batch, m, n, k, form);
}

static void every_edge_of_a_tile_is_exact(void **state) {
  (void)state;
  for (size_t m = 1; m <= 13; m++) {
    for (size_t n = 1; n <= 66; n++) {
      check(1, m, n, 1 + below(40), below(4));
      check(1, m, n, 1 + below(40), 4 + below(4));
    }
  }
}

static void an_empty_chain_leaves_beta_times_c(void **state) {
  (void)state;
  check_every_form(2, 1, 1, 0);
  check_every_form(1, 50, 3, 0);
  check_every_form(3, 20, 70, 0);
}

static void chains_resume_across_blocks(void **state) {
  (void)state;
  check_every_form(1, 13, 70, 1100);
  check_every_form(1, 7, 1100, 270);
  check_every_form(1, 1000, 33, 40);
  check(1, 490, 530, 260, 1);
  check(1, 490, 260, 260, 5);
}

static void skinny_products_are_exact(void **state) {
  (void)state;
  for (size_t thin = 1; thin <= 16; thin += 1 + thin / 2) {
    check_every_form(1, thin, 301, 290);
    check_every_form(1, 301, thin, 290);
    check_every_form(1, 131, 290, thin);
    check_every_form(1, thin, thin, 2100);
  }
  check_every_form(1, 2, 9000, 35);
  check_every_form(1, 9000, 2, 35);
  check_every_form(1, 40, 4200, 3);
}

/* Few rows and a long k, which threads share by ranges of k. */
static void chains_pass_between_threads(void **state) {
  (void)state;
  static const size_t forms[] = {0, 1, 4, 5};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    check(1, 31, 203, 401, forms[i]);
    check(1, 19, 1550, 430, forms[i]);
  }
}

static void batches_are_exact(void **state) {
  (void)state;
  check_every_form(300, 4, 4, 4);
  check_every_form(5, 33, 47, 50);
  check_every_form(3, 90, 2, 300);
}

static void random_shapes_are_exact(void **state) {
  (void)state;
  for (int round = 0; round < 400; round++) {
    size_t sizes[3];
    for (int i = 0; i < 3; i++) sizes[i] = 1 + below((size_t)2 << below(8));
    check(1 + below(3), sizes[0], sizes[1], sizes[2], below(8));
  }
}

/* Padding k with zeros would turn the chain's -0 into +0, and beta * c = -0 shows the difference.
 */
static void an_underflowed_chain_keeps_its_sign(void **state) {
  (void)state;
  for (size_t isa = 0; isa < COUNT_OF(isas); isa++) {
    float a = 0x1p-100f, b = -0x1p-100f, c = -0.0f;
    pdrt_backend_matmul product = {sizeof product, PDRT_F32, 1,      1, 1, 1, 1, 1,
                                   {&a, 1},        {&b, 1},  {&c, 1}};
    assert_ok(cpu->matmul(devices[isa].device, devices[isa].stream, &product));
    assert_true(c == 0 && signbit(c));
    product.beta = 0;
    assert_ok(cpu->matmul(devices[isa].device, devices[isa].stream, &product));
    assert_true(c == 0 && !signbit(c));
  }
}

static void another_type_is_refused_by_name(void **state) {
  (void)state;
  pdrt_backend_matmul product = {sizeof product, PDRT_F16, 1, 1, 1, 1};
  assert_fails(cpu->matmul(devices[0].device, devices[0].stream, &product), PDRT_UNSUPPORTED,
               "f16");
}

static int open_devices(void **state) {
  (void)state;
  for (size_t isa = 0; isa < COUNT_OF(isas); isa++) fixture_open(&devices[isa], isas[isa], NULL);
  return 0;
}

static int close_devices(void **state) {
  (void)state;
  for (size_t isa = 0; isa < COUNT_OF(isas); isa++) fixture_close(&devices[isa]);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_edge_of_a_tile_is_exact),
      cmocka_unit_test(an_empty_chain_leaves_beta_times_c),
      cmocka_unit_test(chains_resume_across_blocks),
      cmocka_unit_test(skinny_products_are_exact),
      cmocka_unit_test(chains_pass_between_threads),
      cmocka_unit_test(batches_are_exact),
      cmocka_unit_test(random_shapes_are_exact),
      cmocka_unit_test(an_underflowed_chain_keeps_its_sign),
      cmocka_unit_test(another_type_is_refused_by_name),
  };
  return cmocka_run_group_tests(tests, open_devices, close_devices);
}

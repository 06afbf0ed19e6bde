/* Sizes that 32 bits cannot count, on the CPU. */
#include <math.h>
#include <unistd.h>

#include "vector/harness.h"

static pdrt_vector *large_vector(pdrt_type type, size_t size) {
  size_t bytes = size * pdrt_type_size(type);
  size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  pdrt_vector *vector = NULL;
  if (installed / 3 < bytes || pdrt_vector_create(harness_device, type, pdrt_shape_1d(size),
                                                  &vector) == PDRT_OUT_OF_MEMORY) {
    print_message("this machine cannot spare %zu bytes\n", bytes);
    skip();
  }
  assert_non_null(vector);
  return case_vector(vector);
}

static void every_element_past_two_to_the_31_is_reached(void **state) {
  (void)state;
  const size_t size = ((size_t)1 << 31) + 259;
  pdrt_vector *whole = large_vector(PDRT_U8, size + 1);
  pdrt_vector *x = slice_of(whole, 0, size);
  assert_ok(pdrt_vector_set(whole, size, pdrt_integer(77)));
  assert_ok(pdrt_vector_sequence(x, NULL));
  assert_holds(slice_of(whole, size - 4, 5), 255, 0, 1, 2, 77);
  assert_int_equal(reduced(x, PDRT_SUM).integer, size / 256 * (255 * 256 / 2) + 3);

  pdrt_vector *picked = vector_of(PDRT_U8, 0, 0);
  assert_ok(pdrt_vector_scatter(x, vector_of(PDRT_U8, 40), (int64_t[]){(int64_t)size - 1}, 1,
                                PDRT_SCATTER_ADD, NULL));
  assert_ok(pdrt_vector_gather(picked, x, vector_of(PDRT_I64, (double)size - 1, 0x1p31 + 9), NULL));
  assert_holds(picked, 42, 9);

  assert_ok(pdrt_evaluate("x &= 127", BINDINGS(pdrt_bind("x", x)), NULL));
  assert_holds(slice_of(whole, size - 4, 5), 127, 0, 1, 42, 77);
  assert_ok(pdrt_vector_set(x, size - 2, pdrt_integer(200)));
  assert_int_equal(reduced(x, PDRT_ARGMAX).integer, size - 2);

  pdrt_layout far_rows = {pdrt_shape_2d(2, 2), {-(ptrdiff_t)(size - 2), 1}, size - 2};
  assert_holds(evaluated("x + 1", BINDINGS({"x", x, &far_rows})), 201, 43, 1, 2);
}

/* All chunks but the last are alike, so the tree's first level takes two sums. */
static number sum_of_copies(number value, size_t count) {
  enum { CHUNK = 4096 };
  size_t chunks = count / CHUNK + 1;
  number *values = new_numbers(chunks);
  for (size_t i = 0; i < CHUNK; i++) values[i] = value;
  number last = number_sum(PDRT_F32, values, count % CHUNK, 1);
  number whole = number_sum(PDRT_F32, values, CHUNK, 1);
  for (size_t i = 0; i < chunks; i++) values[i] = i + 1 < chunks ? whole : last;
  return number_sum(PDRT_F32, values, chunks, 1);
}

enum { TENTH_COUNT = 100000000 };
static void *tenths;

static void check_tenths(void) {
  pdrt_vector *x;
  assert_ok(pdrt_vector_wrap(harness_device, PDRT_MEMORY_HOST, tenths, PDRT_F32,
                             pdrt_shape_1d(TENTH_COUNT), NULL, NULL, &x));
  number sum = reduced(case_vector(x), PDRT_SUM);
  check_number(sum, sum_of_copies(pdrt_real(0.1F), TENTH_COUNT), "sum");
  assert_true(fabs(sum.real - (double)0.1F * TENTH_COUNT) < 1e-6);
}

static void hundred_million_tenths_have_one_sum(void **state) {
  (void)state;
  pdrt_vector *x = large_vector(PDRT_F32, TENTH_COUNT);
  assert_ok(pdrt_vector_fill(x, pdrt_real(0.1), NULL));
  assert_ok(pdrt_vector_address(x, 0, &tenths));
  pdrt_vector_retain(x);
  for_each_processor(check_tenths);
  pdrt_vector_release(x);
}

int main(void) {
  setenv("PDRT_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {
      harness_test(every_element_past_two_to_the_31_is_reached),
      harness_test(hundred_million_tenths_have_one_sum),
  };
  return harness_run(tests);
}

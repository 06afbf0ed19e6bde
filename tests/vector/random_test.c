#include <Random123/philox.h>
#include <math.h>

#include "vector/harness.h"

/* The counter passes 2^32 within most draws. */
static const pdrt_generator start = {0x0123456789abcdefU, 0xfffffff0U};

static uint64_t word_at(pdrt_generator generator, size_t position) {
  uint64_t counter = generator.offset + position / 4;
  philox4x32_ctr_t words = {{(uint32_t)counter, (uint32_t)(counter >> 32)}};
  philox4x32_key_t key = {{(uint32_t)generator.seed, (uint32_t)(generator.seed >> 32)}};
  return philox4x32(words, key).v[position % 4];
}

static bool takes_two_words(pdrt_type type) {
  return type == PDRT_F64 || !pdrt_type_is_float(type);
}

/* An element's random bits, with the first at the top. */
static uint64_t bits_at(pdrt_type type, size_t position) {
  if (!takes_two_words(type)) return word_at(start, position) << 32;
  return word_at(start, 2 * position + 1) << 32 | word_at(start, 2 * position);
}

static pdrt_vector *drawn(pdrt_type type, size_t size, pdrt_distribution distribution) {
  pdrt_vector *vector =
      new_vector(type, size % 7 ? pdrt_shape_1d(size) : pdrt_shape_2d(size / 7, 7), NULL);
  pdrt_generator generator = start;
  assert_ok(pdrt_vector_random(vector, &generator, distribution, NULL));
  assert_int_equal(generator.seed, start.seed);
  assert_int_equal(generator.offset - start.offset, (size * (1 + takes_two_words(type)) + 3) / 4);
  return vector;
}

static void check_uniform(pdrt_type type, size_t size, double low, double high) {
  static const int digits[] = {[PDRT_F32] = 24, [PDRT_F64] = 53, [PDRT_F16] = 11, [PDRT_BF16] = 8};
  pdrt_type wide = type == PDRT_F64 ? PDRT_F64 : PDRT_F32;
  number *expected = new_numbers(size);
  for (size_t i = 0; i < size; i++) {
    double share = ldexp((double)(bits_at(type, i) >> (64 - digits[wide])), -digits[wide]);
    expected[i] = number_cast(number_cast(pdrt_real(fma(share, high - low, low)), wide), type);
    if (expected[i].real == high) expected[i].real -= ldexp(high, -digits[type]);
  }
  check_holds(drawn(type, size, pdrt_uniform(low, high)), expected, "uniform");
}

static void check_integers(pdrt_type type, size_t size) {
  static const int64_t classes[] = {
      [PDRT_I32] = INT64_C(1) << 31, [PDRT_I64] = INT64_MAX / 3, [PDRT_U8] = 10, [PDRT_BOOL] = 2};
  number *expected = new_numbers(size);
  for (size_t i = 0; i < size; i++) {
    expected[i] =
        pdrt_integer((int64_t)((__uint128_t)bits_at(type, i) * (uint64_t)classes[type] >> 64));
  }
  check_holds(drawn(type, size, pdrt_integers(classes[type])), expected, "integers");
}

static void check_words(pdrt_type type, size_t size, uint64_t *seed) {
  (void)seed;
  if (!pdrt_type_is_float(type)) {
    check_integers(type, size);
    return;
  }
  check_uniform(type, size, 0, 1);
  check_uniform(type, size, -3, 2);
}

static void uniforms_and_integers_are_philox_words(void **state) {
  (void)state;
  for_each_type_and_size(check_words);
}

/* libm's erf takes each magnitude back to the share that its bits stand for. */
static void check_normal(pdrt_type type, size_t size, uint64_t *seed) {
  static const double slack[] = {
      [PDRT_F32] = 1e-6, [PDRT_F64] = 1e-14, [PDRT_F16] = 1e-3, [PDRT_BF16] = 8e-3};
  (void)seed;
  if (!pdrt_type_is_float(type)) return;
  const number *standard = numbers_in(drawn(type, size, pdrt_normal(0, 1)));
  const number *scaled = numbers_in(drawn(type, size, pdrt_normal(1, 4)));
  for (size_t i = 0; i < size; i++) {
    uint64_t bits = bits_at(type, i);
    double x = standard[i].real;
    assert_int_equal(signbit(x) != 0, bits >> 63);
    assert_true(fabs(erf(fabs(x) / sqrt(2)) - ldexp((double)(bits << 1), -64)) < slack[type]);
    assert_true(fabs(scaled[i].real - (1 + 4 * x)) < slack[type] * (1 + 4 * fabs(x)));
  }
}

static void normals_are_quantiles_of_philox_words(void **state) {
  (void)state;
  for_each_type_and_size(check_normal);
}

static void check_long_draws(void) {
  static number *first_normals;
  static number storage[70001];
  size_t size = harness_is_slow() ? 1001 : COUNT_OF(storage);
  check_uniform(PDRT_F32, size, 0, 1);
  pdrt_vector *normals = drawn(PDRT_F32, size, pdrt_normal(0, 1));
  if (!first_normals) first_normals = memcpy(storage, numbers_in(normals), size * sizeof *storage);
  check_holds(normals, first_normals, "normal");
}

static void one_seed_gives_the_same_numbers_on_every_processor(void **state) {
  (void)state;
  for_each_processor(check_long_draws);
}

static void rounding_never_leaves_the_range(void **state) {
  (void)state;
  static const struct {
    pdrt_type type;
    double low, high;
  } cases[] = {{PDRT_F32, 1, 1 + 0x1p-23},   {PDRT_F32, 16777215.5, 16777219},
               {PDRT_F32, -2e-45, 0},        {PDRT_F16, 0.1, 0.1002},
               {PDRT_F16, -65504, 65504},    {PDRT_BF16, -1.02, -1},
               {PDRT_F64, -1 - 0x1p-51, -1}, {PDRT_F64, 0, 1e-323}};
  for (size_t i = 0; i < (harness_is_slow() ? 2 : COUNT_OF(cases)); i++) {
    double low = cases[i].low;
    const number *values = numbers_in(drawn(cases[i].type, 500, pdrt_uniform(low, cases[i].high)));
    for (size_t j = 0; j < 500; j++) {
      assert_true(values[j].real >= low && values[j].real < cases[i].high);
    }
  }
}

static void saved_generator_continues_the_same_stream(void **state) {
  (void)state;
  pdrt_generator generator = start;
  pdrt_vector *parts = new_vector(PDRT_F32, pdrt_shape_1d(12), NULL);
  assert_ok(pdrt_vector_random(slice_of(parts, 0, 8), &generator, pdrt_uniform(0, 1), NULL));
  pdrt_generator saved = generator;
  assert_ok(pdrt_vector_random(slice_of(parts, 8, 4), &generator, pdrt_normal(0, 1), NULL));
  assert_ok(pdrt_vector_random(slice_of(parts, 8, 4), &saved, pdrt_uniform(0, 1), NULL));
  check_holds(parts, numbers_in(drawn(PDRT_F32, 12, pdrt_uniform(0, 1))), "restored");
}

static void impossible_distributions_change_nothing(void **state) {
  (void)state;
  const struct {
    pdrt_distribution distribution;
    const char *words;
    pdrt_type type;
    pdrt_status status;
  } cases[] = {{pdrt_uniform(1, 1), "holds no f32", PDRT_F32, PDRT_INVALID_ARGUMENT},
               {pdrt_uniform(2, 1), "[2, 1)", PDRT_F64, PDRT_INVALID_ARGUMENT},
               {pdrt_uniform(1.001, 1.002), "holds no bf16", PDRT_BF16, PDRT_INVALID_ARGUMENT},
               {pdrt_uniform(0, INFINITY), "not finite", PDRT_F64, PDRT_OUT_OF_RANGE},
               {pdrt_uniform(NAN, 1), "not finite", PDRT_F32, PDRT_OUT_OF_RANGE},
               {pdrt_normal(0, -1), "negative", PDRT_F32, PDRT_INVALID_ARGUMENT},
               {pdrt_normal(0, 20000), "not finite in f16", PDRT_F16, PDRT_OUT_OF_RANGE},
               {pdrt_normal(0, NAN), "not finite", PDRT_F32, PDRT_OUT_OF_RANGE},
               {pdrt_normal(0, 1), "float vector, not i32", PDRT_I32, PDRT_TYPE_MISMATCH},
               {pdrt_integers(3), "integer vector, not f32", PDRT_F32, PDRT_TYPE_MISMATCH},
               {pdrt_integers(0), "0 classes", PDRT_I64, PDRT_OUT_OF_RANGE},
               {pdrt_integers(257), "257 classes", PDRT_U8, PDRT_OUT_OF_RANGE},
               {{PDRT_INTEGERS + 1}, "not a distribution", PDRT_F32, PDRT_INVALID_ARGUMENT}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    pdrt_vector *vector = vector_of(cases[i].type, 1, 2);
    pdrt_generator generator = start;
    assert_fails(pdrt_vector_random(vector, &generator, cases[i].distribution, NULL),
                 cases[i].status, cases[i].words);
    assert_int_equal(generator.offset, start.offset);
    assert_holds(vector, 1, 2);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(uniforms_and_integers_are_philox_words),
      harness_test(normals_are_quantiles_of_philox_words),
      harness_test(one_seed_gives_the_same_numbers_on_every_processor),
      harness_test(rounding_never_leaves_the_range),
      harness_test(saved_generator_continues_the_same_stream),
      harness_test(impossible_distributions_change_nothing),
  };
  return harness_run(tests);
}

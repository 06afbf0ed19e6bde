/* Each vector function gives the scalar function's result in every lane. */
#include "math/simd_cases.h"

#include "math/samples.h"
#include "simd/math_f64.h"
#include "simd/simd.h"

enum { SAMPLES = 32768, MATH_F64_COUNT = 14, HALF = SIMD_LANES64 };

/* SIMD_LANES32 arguments of each type, twice over. The wide types take two vectors. */
typedef struct arguments {
  simd_f32 f32, other_f32;
  simd_i32 i32, other_i32;
  simd_f64 f64[2], other_f64[2];
  simd_i64 i64[2], other_i64[2];
} arguments;

/* Lane i of a pair of wide vectors. */
#define WIDE(pair) (pair)[i >= HALF][i % HALF]

static void for_all_arguments(void (*check)(const arguments *)) {
  uint64_t seed = 1;
  for (size_t start = 0; start < SAMPLES; start += SIMD_LANES32) {
    arguments x = {0};
    for (size_t i = 0; i < SIMD_LANES32; i++) {
      x.f32[i] = sample_f32(first_index(start + i), &seed);
      x.other_f32[i] = sample_f32(second_index(start + i), &seed);
      x.i32[i] = sample_i32(first_index(start + i), &seed);
      x.other_i32[i] = sample_i32(second_index(start + i), &seed);
      WIDE(x.f64) = sample_f64(first_index(start + i), &seed);
      WIDE(x.other_f64) = sample_f64(second_index(start + i), &seed);
      WIDE(x.i64) = sample_i64(first_index(start + i), &seed);
      WIDE(x.other_i64) = sample_i64(second_index(start + i), &seed);
    }
    check(&x);
  }
}

/* A long double holds every value of every type. */
static void assert_lane(const char *name, long double found, long double expected) {
  if (same_float((double)found, (double)expected) && (found == expected || isnan(found))) return;
  fail_test("%s gave %La, not %La", name, found, expected);
}

/* Lane i of `vector` is `expected`, which may use i. */
#define CHECK(vector, expected)                                   \
  do {                                                            \
    __typeof__(vector) lanes = vector;                            \
    for (size_t i = 0; i < sizeof lanes / sizeof lanes[0]; i++) { \
      assert_lane(#vector, lanes[i], expected);                   \
    }                                                             \
  } while (0)

#define CHECK_UNARY(name, a) CHECK(simd_##name(a), pdrt_math_##name((a)[i]))
#define CHECK_BINARY(name, a, b) CHECK(simd_##name(a, b), pdrt_math_##name((a)[i], (b)[i]))
#define CHECK_NARROWING(name, pair) \
  CHECK(simd_##name((pair)[0], (pair)[1]), pdrt_math_##name(WIDE(pair)))

static void check_math(const arguments *x) {
#define CHECK_F32(name) CHECK_UNARY(name##_f32, x->f32);
  UNARY_FUNCTIONS(CHECK_F32)
  CHECK_BINARY(atan2_f32, x->f32, x->other_f32);
  CHECK_BINARY(pow_f32, x->f32, x->other_f32);
  CHECK_UNARY(normal_i32, x->i32);
  CHECK_UNARY(normal_i64, x->i64[0]);
}

static simd_f64 math_f64(size_t function, simd_f64 a, simd_f64 b) {
#define ADDRESS_F64(name) simd_##name##_f64,
  static simd_f64 (*const unary[])(simd_f64) = {UNARY_FUNCTIONS(ADDRESS_F64)};
  if (function < COUNT_OF(unary)) return unary[function](a);
  return function == COUNT_OF(unary) ? simd_atan2_f64(a, b) : simd_pow_f64(a, b);
}

double PDRT_CPU_PER_ISA(one_math_f64)(size_t function, double a, double b) {
  return math_f64(function, simd_spread_f64(a), simd_spread_f64(b))[0];
}

/* These have no scalar form, so the baseline stands in for it. */
static void check_math_f64(const arguments *x) {
  simd_f64 a = x->f64[0];
  simd_f64 b = x->other_f64[0];
  for (size_t function = 0; function < MATH_F64_COUNT; function++) {
    CHECK(math_f64(function, a, b), one_math_f64_baseline(function, a[i], b[i]));
  }
}

#define CHECK_EACH_FLOAT(name)                    \
  CHECK_BINARY(name##_f32, x->f32, x->other_f32); \
  CHECK_BINARY(name##_f64, x->f64[0], x->other_f64[0])
#define CHECK_EACH_INTEGER(name)                  \
  CHECK_BINARY(name##_i32, x->i32, x->other_i32); \
  CHECK_BINARY(name##_i64, x->i64[0], x->other_i64[0])

static void check_arithmetic(const arguments *x) {
  CHECK_EACH_FLOAT(minimum);
  CHECK_EACH_FLOAT(maximum);
  CHECK_EACH_FLOAT(floor_divide);
  CHECK_EACH_FLOAT(modulo);
  CHECK_EACH_INTEGER(floor_divide);
  CHECK_EACH_INTEGER(modulo);
  CHECK_EACH_INTEGER(integer_pow);
  CHECK_EACH_INTEGER(multiply_high);
  CHECK_UNARY(ceil_f32, x->f32);
  CHECK_UNARY(round_f64, x->f64[0]);
}

static void check_conversions(const arguments *x) {
  CHECK_UNARY(i32_from_f32, x->f32);
  CHECK_UNARY(i64_from_f64, x->f64[0]);
  CHECK_UNARY(f64_from_i64, x->i64[0]);
  CHECK_UNARY(round_f16_f32, x->f32);
  CHECK_UNARY(round_f16_i32, x->i32);
  CHECK_UNARY(round_bf16_i32, x->i32);
  CHECK_NARROWING(i32_from_f64, x->f64);
  CHECK_NARROWING(round_f16_f64, x->f64);
  CHECK_NARROWING(round_bf16_f64, x->f64);
  CHECK_NARROWING(round_f16_i64, x->i64);
  CHECK_NARROWING(round_bf16_i64, x->i64);
  CHECK(simd_f32_from_bf16(simd_bf16_from_f32(x->f32)), pdrt_math_round_bf16_f32(x->f32[i]));
  CHECK(simd_f32_from_i64(x->i64[0], x->i64[1]), (float)WIDE(x->i64));
  CHECK(simd_i32_from_i64(x->i64[0], x->i64[1]), (int32_t)WIDE(x->i64));
  CHECK(simd_i64_from_i32(x->i32, 1), x->i32[HALF + i]);
  CHECK(simd_i64_from_f32(x->f32, 1), pdrt_math_i64_from_f32(x->f32[HALF + i]));
  const simd_i32 four[] = {x->i32, x->other_i32, ~x->i32, ~x->other_i32};
  simd_bytes bytes = simd_bytes_from_i32(four);
  for (size_t k = 0; k < COUNT_OF(four); k++) {
    CHECK(simd_i32_from_u8(simd_load_u8((char *)&bytes + k * SIMD_LANES32)), four[k][i] & 0xff);
  }

  simd_mask32 mask = simd_less_equal_i32(x->i32, x->other_i32);
  mask =
      simd_mask32_from_mask64(simd_mask64_from_mask32(mask, 0), simd_mask64_from_mask32(mask, 1));
  CHECK(simd_select_i32(mask, x->i32, x->other_i32),
        pdrt_math_minimum_i32(x->i32[i], x->other_i32[i]));
}

static void math_equals_the_scalar_forms(void **state) {
  (void)state;
  for_all_arguments(check_math);
  for_all_arguments(check_math_f64);
}

static void arithmetic_equals_the_scalar_forms(void **state) {
  (void)state;
  for_all_arguments(check_arithmetic);
}

static void conversions_equal_the_scalar_forms(void **state) {
  (void)state;
  for_all_arguments(check_conversions);
}

static void random_words_follow_the_stream_from_any_position(void **state) {
  (void)state;
  const uint64_t key = 0x0123456789abcdefu;
  const uint64_t counters[] = {0, UINT32_MAX - 9, UINT64_MAX - 9};
  for (size_t count = 0; count < 300; count++) {
    int32_t words[301] = {0};
    uint64_t counter = counters[count % COUNT_OF(counters)];
    simd_random_words(key, counter, count % 7, count, words);
    for (size_t i = 0; i < count; i++) {
      assert_int_equal(words[i], pdrt_math_random_i32(key, counter, count % 7 + i));
    }
    assert_int_equal(words[count], 0);
  }
}

static void partial_access_touches_only_its_lanes(void **state) {
  (void)state;
  simd_i32 numbers = simd_iota_i32() + 1;
  for (size_t count = 0; count <= SIMD_LANES32; count++) {
    simd_i32 stored = {0};
    simd_store_part_i32(&stored, numbers, count);
    CHECK(stored, i < count ? i + 1 : 0);
    CHECK(simd_load_part_i32(&numbers, count), stored[i]);

    simd_u8 bytes = __builtin_convertvector(numbers, simd_u8);
    simd_u8 stored_bytes = {0};
    simd_store_part_u8(&stored_bytes, bytes, count);
    CHECK(stored_bytes, stored[i]);
    CHECK(simd_load_part_u8(&bytes, count), stored[i]);
    assert_int_equal(simd_bits_mask32(simd_first_mask32(count)), (1u << count) - 1);
  }
}

int PDRT_CPU_PER_ISA(run_simd_cases)(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(math_equals_the_scalar_forms),
      cmocka_unit_test(arithmetic_equals_the_scalar_forms),
      cmocka_unit_test(conversions_equal_the_scalar_forms),
      cmocka_unit_test(random_words_follow_the_stream_from_any_position),
      cmocka_unit_test(partial_access_touches_only_its_lanes),
  };
  print_message("%d-byte vectors\n", SIMD_BYTES);
  return cmocka_run_group_tests(tests, NULL, NULL);
}

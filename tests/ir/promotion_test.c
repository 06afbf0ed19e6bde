/* Result types as NumPy 2.4 gives them, in its letters, with '-' where it refuses. */
#include "vector/harness.h"

static const char letters[] = "?Bilefd";
static const pdrt_type types[] = {PDRT_BOOL, PDRT_U8,  PDRT_I32, PDRT_I64,
                                  PDRT_F16,  PDRT_F32, PDRT_F64};

/* A word for each type of a, with a letter for each type of b and then for True, 1 and 1.0. */
static const struct {
  const char *texts[4];
  const char *results;
} binary[] = {
    {{"a + b", "a * b", "minimum(a, b)", "maximum(a, b)"},
     "?Bilefd?ld BBilefdBBd iiildddiid lllldddlld eeddefdeee ffddffdfff dddddddddd"},
    {{"a - b"}, "-Bilefd-ld BBilefdBBd iiildddiid lllldddlld eeddefdeee ffddffdfff dddddddddd"},
    {{"a / b"}, "ddddefdddd ddddefdddd dddddddddd dddddddddd eeddefdeee ffddffdfff dddddddddd"},
    {{"a // b", "a % b"},
     "bBilefdbld BBilefdBBd iiildddiid lllldddlld eeddefdeee ffddffdfff dddddddddd"},
    {{"a ** b"}, "bBilefdbld BBilefdBBd iiildddiid lllldddlld eeddefdeee ffddffdfff dddddddddd"},
    {{"a & b", "a | b", "a ^ b"},
     "?Bil---?l- BBil---BB- iiil---ii- llll---ll- ---------- ---------- ----------"},
    {{"arctan2(a, b)"},
     "eeddefdedd eeddefdeed dddddddddd dddddddddd eeddefdeee ffddffdfff dddddddddd"},
    {{"where(a, a, b)"},
     "?Bilefd?ld BBilefdBBd iiildddiid lllldddlld eeddefdeee ffddffdfff dddddddddd"},
};

static const char *const unary[][2] = {
    {"-a", "-Bilefd"},
    {"~a", "?Bil---"},
    {"abs(a)", "?Bilefd"},
    {"square(a)", "bBilefd"},
    {"reciprocal(a)", "bBilefd"},
    {"floor(a)", "?Bilefd"},
    {"ceil(a)", "?Bilefd"},
    {"trunc(a)", "?Bilefd"},
    {"round(a)", "eBilefd"},
    {"sqrt(a)", "eeddefd"},
    {"exp(a)", "eeddefd"},
    {"log(a)", "eeddefd"},
    {"sin(a)", "eeddefd"},
    {"tanh(a)", "eeddefd"},
    {"isnan(a)", "?\??\??\??"},
    {"isfinite(a)", "?\??\??\??"},
    {"sum(a)", "lLllefd"},
    {"mean(a)", "ddddefd"},
    {"max(a)", "?Bilefd"},
    {"argmax(a)", "lllllll"},
};

/* PDRT_TYPE_COUNT for a refusal. */
static pdrt_type result_type(const char *text, bool numpy_types, const pdrt_binding *bindings,
                             size_t count) {
  pdrt_expr_options options = {sizeof options, numpy_types};
  pdrt_expr *expr;
  pdrt_vector *result;
  assert_ok(pdrt_expr_compile(text, &options, &expr));
  pdrt_status status = pdrt_expr_evaluate(expr, bindings, count, NULL, &result);
  pdrt_expr_release(expr);
  if (status == PDRT_TYPE_MISMATCH) return PDRT_TYPE_COUNT;
  assert_ok(status);
  return pdrt_vector_type(case_vector(result));
}

/* pdrt has no int8 and no uint64. */
static pdrt_type type_of_letter(char letter) {
  if (letter == 'b' || letter == 'L') return letter == 'b' ? PDRT_U8 : PDRT_I64;
  return letter == '-' ? PDRT_TYPE_COUNT : types[strchr(letters, letter) - letters];
}

static void check_type(const char *text, const pdrt_binding *bindings, size_t count, char letter) {
  bool has_f64 = false;
  for (size_t i = 0; i < count; i++) has_f64 |= pdrt_vector_type(bindings[i].vector) == PDRT_F64;
  for (int numpy_types = 0; numpy_types < 2; numpy_types++) {
    pdrt_type expected =
        letter == 'd' && !numpy_types && !has_f64 ? PDRT_F32 : type_of_letter(letter);
    pdrt_type actual = result_type(text, numpy_types, bindings, count);
    if (actual == expected) continue;
    fail_test("%s with a of %s is %s, not %s", text,
              pdrt_type_name(pdrt_vector_type(bindings->vector)), pdrt_type_name(actual),
              pdrt_type_name(expected));
  }
}

static void check_table(const char *text, const char *results) {
  const pdrt_scalar weak[] = {pdrt_boolean(true), pdrt_integer(1), pdrt_real(1)};
  for (size_t a = 0; a < COUNT_OF(types); a++, results++) {
    for (size_t b = 0; b < COUNT_OF(types) + COUNT_OF(weak); b++) {
      pdrt_binding pair[] = {pdrt_bind("a", vector_of(types[a], 1)),
                             b < COUNT_OF(types)
                                 ? pdrt_bind("b", vector_of(types[b], 1))
                                 : pdrt_bind_scalar("b", weak[b - COUNT_OF(types)])};
      check_type(text, pair, 2, *results++);
    }
  }
}

static void pairs_promote_as_in_numpy(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(binary); i++) {
    for (size_t j = 0; j < COUNT_OF(binary[i].texts) && binary[i].texts[j]; j++) {
      check_table(binary[i].texts[j], binary[i].results);
    }
  }
}

static void functions_give_numpys_types(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(unary); i++) {
    for (size_t a = 0; a < COUNT_OF(types); a++) {
      check_type(unary[i][0], BINDINGS(pdrt_bind("a", vector_of(types[a], 1))), unary[i][1][a]);
    }
  }
}

static pdrt_vector *evaluated_as_numpy(const char *text, pdrt_binding binding) {
  pdrt_expr_options options = {sizeof options, .numpy_types = true};
  pdrt_expr *expr;
  pdrt_vector *result;
  assert_ok(pdrt_expr_compile(text, &options, &expr));
  assert_ok(pdrt_expr_evaluate(expr, &binding, 1, NULL, &result));
  pdrt_expr_release(expr);
  return case_vector(result);
}

/* In f16, 2049 rounds to 2048, and 65536 to infinity. */
static void halves_round_at_each_step_only_under_numpys_rules(void **state) {
  (void)state;
  pdrt_binding x = pdrt_bind("x", vector_of(PDRT_F16, 2048));
  assert_holds(evaluated("x - 2049", &x, 1), -1);
  assert_holds(evaluated_as_numpy("x - 2049", x), 0);
  assert_holds(evaluated("x / 65536.0", &x, 1), 0x1p-5);
  assert_holds(evaluated_as_numpy("x / 65536.0", x), 0);
  assert_holds(evaluated("x + 1 - x", &x, 1), 1);
  assert_holds(evaluated_as_numpy("x + 1 - x", x), 0);
}

static void bf16_promotes_like_f16_and_meets_it_in_f32(void **state) {
  (void)state;
  static const pdrt_type expected[] = {PDRT_BF16, PDRT_BF16, PDRT_F64, PDRT_F64,
                                       PDRT_F32,  PDRT_F32,  PDRT_F64};
  for (size_t b = 0; b < COUNT_OF(types); b++) {
    pdrt_binding pair[] = {pdrt_bind("a", vector_of(PDRT_BF16, 1)),
                           pdrt_bind("b", vector_of(types[b], 1))};
    assert_int_equal(result_type("a * 0.5 + b", true, pair, 2), expected[b]);
  }
}

static void any_f64_vector_or_cast_keeps_numpys_f64(void **state) {
  (void)state;
  pdrt_vector *y = vector_of(PDRT_F64, 0);
  pdrt_binding pair[] = {pdrt_bind("a", vector_of(PDRT_U8, 1)), pdrt_bind("y", y)};
  assert_holds(evaluated("a / 255", pair, 1), 1.0F / 255);
  assert_holds(evaluated("a / 255 + f64(0)", pair, 1), 1.0 / 255);
  assert_ok(pdrt_evaluate("y = a / 255", pair, 2, NULL));
  assert_holds(y, 1.0 / 255);
}

int main(void) {
  setenv("PDRT_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {
      harness_test(pairs_promote_as_in_numpy),
      harness_test(functions_give_numpys_types),
      harness_test(halves_round_at_each_step_only_under_numpys_rules),
      harness_test(bf16_promotes_like_f16_and_meets_it_in_f32),
      harness_test(any_f64_vector_or_cast_keeps_numpys_f64),
  };
  return harness_run(tests);
}

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "vector/harness.h"

static pdrt_vector *matrix(void) {
  return reshaped(vector_of(PDRT_F32, 1, 5, 3, 8, 2, 8), pdrt_shape_2d(2, 3));
}

static void assert_shape(pdrt_vector *vector, pdrt_shape expected) {
  pdrt_shape shape = pdrt_vector_shape(vector);
  assert_int_equal(shape.rank, expected.rank);
  assert_memory_equal(shape.dims, expected.dims, shape.rank * sizeof shape.dims[0]);
}

/* The values are Python's. */
static void syntax_and_precedence_are_pythons(void **state) {
  (void)state;
  static const struct {
    const char *text;
    double value;
  } cases[] = {{"2 + 3 * 4", 14},
               {"2 - 3 - 4", -5},
               {"2 ** 3 ** 2", 512},
               {"-2 ** 2", -4},
               {"2 ** -1", 0.5},
               {"2 ** -1 * 4", 2},
               {"-7 // 2", -4},
               {"7 % -4 * 2", -2},
               {"12 / 4 / 2", 1.5},
               {"~5 + 1", -5},
               {"1 | 6 ^ 3 & 5", 7},
               {"6 & 1 + 2", 2},
               {"1 | 2 == 3", 1},
               {"(1 < 2) + (2 >= 2)", 2},
               {"- -+3", 3},
               {"True + True", 2},
               {"1_000 + 0xfF", 1255},
               {".5 + 1. + 25e-2 + 1E+1", 11.75},
               {"0xe+1", 15},
               {"1e999", INFINITY},
               {"7.5 // 2 + -7.5 % 2", 3.5},
               {"maximum(1, 2,)", 2},
               {"(1 +\r\n\t2) # three", 3},
               {"1 + \\\n 2", 3},
               {"\n;a = 2;;\r\n\nb = a\na + b;\n", 4},
               {"a = 7; a += 1; a *= 3; a -= 1; a //= 2; a %= 7; a **= 2; a", 16},
               {"a = 6; a &= 3; a |= 8; a ^= 1; a /= 2; a", 5.5},
               {"exp = 3; exp + exp(0)", 4}};
  for (size_t i = 0; i < (harness_is_slow() ? 1 : COUNT_OF(cases)); i++) {
    check_listed(evaluated(cases[i].text, NULL, 0), &cases[i].value, 1, cases[i].text);
  }
}

static double sigmoid(double x) {
  return 1 / (1 + exp(-x));
}

static double power_of_two(double x) {
  return pow(2, x);
}

static double angle_over_two(double x) {
  return atan2(x, 2);
}

static void functions_agree_with_libm_on_vectors_and_scalars(void **state) {
  (void)state;
  static const struct {
    const char *text;
    double (*function)(double);
  } cases[] = {{"exp(x)", exp},     {"expm1(x)", expm1},      {"log(x)", log},
               {"log1p(x)", log1p}, {"log2(x)", log2},        {"log10(x)", log10},
               {"sin(x)", sin},     {"cos(x)", cos},          {"tan(x)", tan},
               {"tanh(x)", tanh},   {"erf(x)", erf},          {"sigmoid(x)", sigmoid},
               {"sqrt(x)", sqrt},   {"2 ** x", power_of_two}, {"arctan2(x, 2)", angle_over_two}};
  const pdrt_binding forms[] = {pdrt_bind("x", vector_of(PDRT_F64, 0.75)),
                                pdrt_bind("x", vector_of(PDRT_F32, 0.75)),
                                pdrt_bind_scalar("x", pdrt_real(0.75))};
  for (size_t i = 0; i < (harness_is_slow() ? 1 : COUNT_OF(cases)); i++) {
    for (size_t j = 0; j < COUNT_OF(forms); j++) {
      double actual = numbers_in(evaluated(cases[i].text, &forms[j], 1))->real;
      if (fabs(actual / cases[i].function(0.75) - 1) < (j ? 0x1p-21 : 0x1p-49)) continue;
      fail_test("%s in form %zu is %.17g", cases[i].text, j, actual);
    }
  }
}

static void small_literal_powers_are_exact_operations(void **state) {
  (void)state;
  pdrt_binding x = pdrt_bind("x", vector_of(PDRT_F32, 4, -2, 0.25));
  assert_holds(evaluated("x ** 2 + x ** 3 + x ** 4 + x ** -1", &x, 1), 336.25, 11.5, 4.08203125);
  if (harness_is_slow()) return;
  assert_holds(evaluated("x ** 0.5", &x, 1), 2, NAN, 0.5);
  x.vector = vector_of(PDRT_U8, 0, 3, 20);
  assert_holds(evaluated("x ** 2 + x ** 5 + x ** 0", &x, 1), 1, 253, 145);
  x.vector = vector_of(PDRT_I32, -1, 1, 2, 0);
  assert_holds(evaluated("x ** -3", &x, 1), -1, 1, 0, 0);
}

static void later_assignments_see_earlier_results(void **state) {
  (void)state;
  pdrt_vector *a = vector_of(PDRT_F32, 0, 0);
  pdrt_vector *b = vector_of(PDRT_F32, 1, 2);
  pdrt_vector *c = vector_of(PDRT_F32, 3, 4);
  pdrt_binding bindings[] = {pdrt_bind("a", a), pdrt_bind("b", b), pdrt_bind("c", c),
                             pdrt_bind_scalar("d", pdrt_integer(10))};
  assert_ok(pdrt_evaluate("a = b + c; a = a * d", bindings, 4, NULL));
  assert_holds(a, 40, 60);
  assert_ok(pdrt_evaluate("old = a; a = b; b = old", bindings, 2, NULL));
  assert_holds(a, 1, 2);
  assert_holds(b, 40, 60);
}

static void weak_numbers_are_computed_wide_and_then_adapt(void **state) {
  (void)state;
  pdrt_binding bindings[] = {pdrt_bind("x", vector_of(PDRT_F32, 1)),
                             pdrt_bind_scalar("beta", pdrt_real(1 - 1e-10))};
  assert_holds(evaluated("x * (1 - beta)", bindings, 2), 1 - (1 - 1e-10));
  bindings[0].vector = vector_of(PDRT_U8, 250, 3);
  bindings[1].scalar = pdrt_integer(INT64_C(10) << 40);
  assert_holds(evaluated("x + beta // 2 ** 40", bindings, 2), 4, 13);
  assert_holds(evaluated("(x < beta) & (x != -6)", bindings, 2), 1, 1);
}

static void shape_decides_broadcasting(void **state) {
  (void)state;
  pdrt_vector *sum = evaluated(
      "line + column + 100 * row() + 1000 * col()",
      BINDINGS(pdrt_bind("line", vector_of(PDRT_I32, 1, 2, 3)),
               pdrt_bind("column", reshaped(vector_of(PDRT_I32, 10, 20), pdrt_shape_2d(2, 1)))));
  assert_shape(sum, pdrt_shape_2d(2, 3));
  assert_holds(sum, 11, 1012, 2013, 121, 1122, 2123);
}

static void reduction_runs_over_its_arguments_own_shape(void **state) {
  (void)state;
  pdrt_binding bindings[] = {pdrt_bind("x", matrix()),
                             pdrt_bind("b", vector_of(PDRT_F32, 1, 2, 3))};
  assert_holds(evaluated("x * 0 + sum(b)", bindings, 2), 6, 6, 6, 6, 6, 6);
  if (harness_is_slow()) return;
  assert_shape(evaluated("mean(x)", bindings, 1), (pdrt_shape){0});
  assert_shape(evaluated("row_max(x)", bindings, 1), pdrt_shape_2d(2, 1));
  assert_shape(evaluated("col_sum(x)", bindings, 1), pdrt_shape_1d(3));
  assert_holds(evaluated("row_argmax(x)", bindings, 1), 1, 0);
  assert_holds(evaluated("x - col_sum(x) + min(x)", bindings, 1), -7, -1, -7, 0, -4, -2);
}

static void row_results_fill_a_plain_vector_and_stay_a_column(void **state) {
  (void)state;
  for (size_t rows = 0; rows <= 2; rows++) {
    pdrt_vector *x = reshaped(slice_of(matrix(), 0, 3 * rows), pdrt_shape_2d(rows, 3));
    pdrt_vector *most = new_vector(PDRT_F32, pdrt_shape_1d(rows), NULL);
    assert_ok(pdrt_evaluate("most = row_max(x); x -= most",
                            BINDINGS(pdrt_bind("x", x), pdrt_bind("most", most)), NULL));
    check_holds(most, cast_numbers(PDRT_F32, LISTED(5, 8)), "maxima");
    check_holds(x, cast_numbers(PDRT_F32, LISTED(-4, 0, -2, 0, -6, 0)), "differences");
  }
}

static void outputs_may_be_disjoint_parts_of_one_vector(void **state) {
  (void)state;
  pdrt_vector *x = matrix();
  pdrt_binding halves[] = {pdrt_bind("a", slice_of(x, 0, 3)), pdrt_bind("b", slice_of(x, 3, 3))};
  assert_ok(pdrt_evaluate("old = a; a = b; b = old", halves, 2, NULL));
  assert_holds(x, 8, 2, 8, 1, 5, 3);
}

static void text_with_more_vectors_than_a_kernel_takes_is_split(void **state) {
  (void)state;
  enum { STATEMENTS = 42, NAMES = 3 * STATEMENTS };
  if (harness_is_slow()) skip();
  char names[NAMES][16];
  char text[STATEMENTS * 48] = "";
  pdrt_binding bindings[NAMES];
  for (int i = 0; i < NAMES; i++) {
    snprintf(names[i], sizeof names[i], "v%d", i);
    bindings[i] = pdrt_bind(names[i], vector_of(PDRT_F32, i));
    if (i % 3 == 0) snprintf(strchr(text, 0), 48, "v%d = v%d + v%d;", i, i + 1, i + 2);
  }
  assert_ok(pdrt_evaluate(text, bindings, NAMES, NULL));
  for (int i = 0; i < NAMES; i += 3) assert_holds(bindings[i].vector, 2 * i + 3);

  /* Each three of them now add up to twice the first. */
  const double total = 2 * (6 * STATEMENTS * (STATEMENTS - 1) / 2.0 + 3 * STATEMENTS);
  for (int is_nested = 0; is_nested < 2; is_nested++) {
    char *next = text;
    for (int i = 0; i < NAMES; i++) next += sprintf(next, is_nested ? "v%d+(" : "v%d+", i);
    next = stpcpy(next, "0");
    for (int i = 0; i < NAMES && is_nested; i++) next = stpcpy(next, ")");
    assert_holds(evaluated(text, bindings, NAMES), total);
  }
}

static void hosts_memory_is_lent_on_the_cpu_alone(void **state) {
  (void)state;
  int32_t data[] = {1, 2, 3};
  pdrt_stream *stream = pdrt_device_stream(harness_device);
  pdrt_layout forward = {pdrt_shape_1d(3), {1}};
  pdrt_layout backward = {pdrt_shape_1d(3), {-1}, 2};
  pdrt_binding views[] = {pdrt_bind_host("y", data, PDRT_I32, &forward),
                          pdrt_bind_host("x", data, PDRT_I32, &backward)};
  if (strcmp(pdrt_device_backend(harness_device), "cpu") != 0) {
    assert_fails(pdrt_evaluate("y = x", views, 2, stream), PDRT_INVALID_ARGUMENT, "host's memory");
    return;
  }
  assert_ok(pdrt_evaluate("y = 10 * y + x", views, 2, stream));
  forward.strides[0] = 0;
  assert_fails(pdrt_evaluate("y = x", views, 2, stream), PDRT_INVALID_ARGUMENT, "overlaps itself");
  assert_memory_equal(data, ((int32_t[]){13, 22, 31}), sizeof data);
}

static void names_are_listed_with_their_roles(void **state) {
  (void)state;
  static const pdrt_expr_name expected[] = {
      {"m", true, true}, {"g", true, false}, {"t", false, true}, {PDRT_EXPR_RESULT, false, true}};
  pdrt_expr *expr;
  assert_ok(pdrt_expr_compile("m += g; t = exp(m); t", NULL, &expr));
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    pdrt_expr_name name = pdrt_expr_name_at(expr, i);
    assert_string_equal(name.name, expected[i].name);
    assert_int_equal(name.is_input, expected[i].is_input);
    assert_int_equal(name.is_assigned, expected[i].is_assigned);
  }
  assert_null(pdrt_expr_name_at(expr, COUNT_OF(expected)).name);
  pdrt_expr_release(expr);
}

typedef struct adder {
  pthread_t thread;
  pdrt_expr *expr;
  pdrt_vector *x;
  pdrt_status status;
} adder;

static void *add_repeatedly(void *user) {
  adder *self = user;
  for (int64_t i = 1; i <= 100 && self->status == PDRT_OK; i++) {
    pdrt_binding bindings[] = {pdrt_bind("x", self->x), pdrt_bind_scalar("i", pdrt_integer(i))};
    self->status = pdrt_expr_run(self->expr, bindings, 2, NULL);
  }
  return NULL;
}

static void threads_share_an_expression(void **state) {
  (void)state;
  pdrt_expr *expr;
  assert_ok(pdrt_expr_compile("x += i", NULL, &expr));
  pdrt_vector *totals[] = {vector_of(PDRT_I32, 0), vector_of(PDRT_I32, 0, 1)};
  adder adders[4];
  for (size_t i = 0; i < COUNT_OF(adders); i++) {
    adders[i] = (adder){.expr = expr, .x = totals[i % 2]};
    assert_int_equal(pthread_create(&adders[i].thread, NULL, add_repeatedly, &adders[i]), 0);
  }
  for (size_t i = 0; i < COUNT_OF(adders); i++) pthread_join(adders[i].thread, NULL);
  pdrt_expr_release(expr);
  for (size_t i = 0; i < COUNT_OF(adders); i++) assert_ok(adders[i].status);
  assert_holds(totals[0], 10100);
  assert_holds(totals[1], 10100, 10101);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(syntax_and_precedence_are_pythons),
      harness_test(functions_agree_with_libm_on_vectors_and_scalars),
      harness_test(small_literal_powers_are_exact_operations),
      harness_test(later_assignments_see_earlier_results),
      harness_test(weak_numbers_are_computed_wide_and_then_adapt),
      harness_test(shape_decides_broadcasting),
      harness_test(reduction_runs_over_its_arguments_own_shape),
      harness_test(row_results_fill_a_plain_vector_and_stay_a_column),
      harness_test(outputs_may_be_disjoint_parts_of_one_vector),
      harness_test(text_with_more_vectors_than_a_kernel_takes_is_split),
      harness_test(hosts_memory_is_lent_on_the_cpu_alone),
      harness_test(names_are_listed_with_their_roles),
      harness_test(threads_share_an_expression),
  };
  return harness_run(tests);
}

#include <stdio.h>

#include "vector/harness.h"

typedef struct mistake {
  const char *text;
  const char *words;
  pdrt_status status;
  int column;
} mistake;

static void assert_blamed(pdrt_status status, const mistake *expected) {
  char place[32];
  snprintf(place, sizeof place, "line 1, column %d: ", expected->column);
  const char *message = pdrt_last_error();
  if (status != expected->status || !strstr(message, place) || !strstr(message, expected->words)) {
    fail_test("%s gave %s: %s", expected->text, pdrt_status_name(status), message);
  }
}

static void syntax_errors_point_at_their_column(void **state) {
  (void)state;
  static const mistake mistakes[] = {
      {"", "expected a value at the end", PDRT_SYNTAX_ERROR, 1},
      {"# nothing", "expected a value", PDRT_SYNTAX_ERROR, 10},
      {"y = a +", "expected a value at the end", PDRT_SYNTAX_ERROR, 8},
      {"y = a + * b", "not '*'", PDRT_SYNTAX_ERROR, 9},
      {"y = (a + b", "expected ')'", PDRT_SYNTAX_ERROR, 11},
      {"y = a + b)", "expected an operator, not ')'", PDRT_SYNTAX_ERROR, 10},
      {"y = a b", "not 'b'", PDRT_SYNTAX_ERROR, 7},
      {"y = a ~ b", "not '~'", PDRT_SYNTAX_ERROR, 7},
      {"y = a = b", "not '='", PDRT_SYNTAX_ERROR, 7},
      {"1 = a", "not '='", PDRT_SYNTAX_ERROR, 3},
      {"y = 2x", "'2x' is not a number", PDRT_SYNTAX_ERROR, 5},
      {"y = 1.2.3", "not a number", PDRT_SYNTAX_ERROR, 5},
      {"y = 1e+", "not a number", PDRT_SYNTAX_ERROR, 5},
      {"y = 0x", "not a number", PDRT_SYNTAX_ERROR, 5},
      {"y = 0,5", "not ','", PDRT_SYNTAX_ERROR, 6},
      {"y = 9223372036854775808", "does not fit in i64", PDRT_OUT_OF_RANGE, 5},
      {"y = a[0]", "unexpected '['", PDRT_SYNTAX_ERROR, 6},
      {"y = !a", "unexpected '!'", PDRT_SYNTAX_ERROR, 5},
      {"y = a \\", "unexpected '\\'", PDRT_SYNTAX_ERROR, 7},
      {"y = a \xc3\x97 b", "byte 0xc3", PDRT_SYNTAX_ERROR, 7},
      {"y = a << 2", "no operator '<<'", PDRT_UNSUPPORTED, 7},
      {"y = a and b", "use &", PDRT_SYNTAX_ERROR, 7},
      {"y = a if b else c", "use where", PDRT_SYNTAX_ERROR, 7},
      {"y = a < b < c", "do not chain", PDRT_SYNTAX_ERROR, 11},
      {"y = a < 1 & b > 2", "(a < b) & (b < c)", PDRT_SYNTAX_ERROR, 15},
      {"y = 1 + gelu(a)", "no function 'gelu'", PDRT_UNSUPPORTED, 9},
      {"y = exp(a, b)", "exp takes 1 argument, not 2", PDRT_SYNTAX_ERROR, 5},
      {"y = fma(a, b, c, d, e)", "3 arguments, not 5", PDRT_SYNTAX_ERROR, 5},
      {"y = where(a b)", "',' or ')'", PDRT_SYNTAX_ERROR, 13},
      {"y = exp(,)", "not ','", PDRT_SYNTAX_ERROR, 9},
      {"y = 1; a + b; z = 2", "only the last statement", PDRT_SYNTAX_ERROR, 8}};
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    pdrt_expr *expr = NULL;
    assert_blamed(pdrt_expr_compile(mistakes[i].text, NULL, &expr), &mistakes[i]);
    assert_null(expr);
  }
}

/* Runs the text with those of the bindings that it names. */
static pdrt_status run_with_any_of(const char *text, const pdrt_binding *known,
                                   size_t known_count) {
  pdrt_expr *expr;
  PDRT_TRY(pdrt_expr_compile(text, NULL, &expr));
  pdrt_binding bindings[PDRT_EXPR_MAX_NAMES];
  size_t count = 0;
  for (size_t i = 0; pdrt_expr_name_at(expr, i).name; i++) {
    for (size_t j = 0; j < known_count; j++) {
      if (strcmp(known[j].name, pdrt_expr_name_at(expr, i).name) == 0) bindings[count++] = known[j];
    }
  }
  pdrt_status status = pdrt_expr_run(expr, bindings, count, NULL);
  pdrt_expr_release(expr);
  return status;
}

static void type_and_shape_errors_point_at_their_column(void **state) {
  (void)state;
  static const mistake mistakes[] = {
      {"x = 0; x = x & 1", "'&' does not take f32", PDRT_TYPE_MISMATCH, 14},
      {"x = ~x", "'~' does not take f32", PDRT_TYPE_MISMATCH, 5},
      {"x = (x > 0) - (x < 0)", "'-' does not take bool", PDRT_TYPE_MISMATCH, 13},
      {"x = 0; u = x", "cannot store f32 in u8", PDRT_TYPE_MISMATCH, 8},
      {"u /= 2", "such as u8(...)", PDRT_TYPE_MISMATCH, 1},
      {"x = 0; s = x", "'s' is a scalar", PDRT_TYPE_MISMATCH, 8},
      {"u = u + 256", "256 does not fit in u8", PDRT_OUT_OF_RANGE, 7},
      {"x = 0; u = 1 + u + s", "-1 does not fit in u8", PDRT_OUT_OF_RANGE, 18},
      {"x = 2 ** s", "negative power -1", PDRT_OUT_OF_RANGE, 7},
      {"x = 0; x = x + m", "[2] and [2,3] do not broadcast", PDRT_SHAPE_MISMATCH, 14},
      {"x = 0; x = m", "[2,3] does not fit 'x' of shape [2]", PDRT_SHAPE_MISMATCH, 8},
      {"x = 0; e = x", "[2] does not fit 'e' of shape [0,1]", PDRT_SHAPE_MISMATCH, 8},
      {"x = 1 + max(e)", "empty vector has no maximum", PDRT_SHAPE_MISMATCH, 9},
      {"x = sum(col())", "need a vector", PDRT_SHAPE_MISMATCH, 5},
      {"x = x + typo", "'typo' has no value", PDRT_NOT_FOUND, 9},
      {"x = 0; typo = x", "'typo' is assigned, but", PDRT_NOT_FOUND, 8},
      {"t = 1; x = t; t = 2", "nothing reads it", PDRT_NOT_FOUND, 15}};
  const pdrt_binding known[] = {pdrt_bind("x", vector_of(PDRT_F32, 1, 2)),
                                pdrt_bind("u", vector_of(PDRT_U8, 3, 4)),
                                pdrt_bind("m", new_vector(PDRT_F32, pdrt_shape_2d(2, 3), NULL)),
                                pdrt_bind("e", new_vector(PDRT_F32, pdrt_shape_2d(0, 1), NULL)),
                                pdrt_bind_scalar("s", pdrt_integer(-1))};
  for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
    assert_blamed(run_with_any_of(mistakes[i].text, known, COUNT_OF(known)), &mistakes[i]);
  }
  assert_holds(known[0].vector, 1, 2);
  assert_holds(known[1].vector, 3, 4);
}

static void message_shows_the_line_with_a_caret(void **state) {
  (void)state;
  assert_int_equal(pdrt_evaluate("a = 1\r\n\tb = a $ 2\r\nc = b", NULL, 0, NULL),
                   PDRT_SYNTAX_ERROR);
  assert_string_equal(pdrt_last_error(),
                      "line 2, column 8: unexpected '$'\n   b = a $ 2\n         ^");
}

static void bad_bindings_change_nothing(void **state) {
  (void)state;
  pdrt_vector *whole = vector_of(PDRT_F32, 1, 2, 3);
  pdrt_binding x = pdrt_bind("x", whole);
  assert_fails(pdrt_evaluate("x = 0", BINDINGS(x, pdrt_bind("z", whole)), NULL), PDRT_NOT_FOUND,
               "'z' is bound");
  assert_fails(pdrt_evaluate("x = 0", BINDINGS(x, x), NULL), PDRT_ALREADY_EXISTS,
               "'x' is bound twice");
  assert_fails(pdrt_evaluate("x = 0", BINDINGS(x, {NULL, whole}), NULL), PDRT_INVALID_ARGUMENT,
               "binding 1");
  assert_fails(pdrt_evaluate("x = y", BINDINGS(x, {"y"}), NULL), PDRT_INVALID_ARGUMENT,
               "'y' is bound to NULL");
  assert_fails(pdrt_evaluate("x = 0", NULL, 0, NULL), PDRT_INVALID_ARGUMENT, "a stream must name");
  assert_fails(
      pdrt_evaluate("x = 0; y = 0", BINDINGS(x, pdrt_bind("y", slice_of(whole, 2, 1))), NULL),
      PDRT_INVALID_ARGUMENT, "the outputs 'x' and 'y' overlap");

  pdrt_expr *expr;
  pdrt_vector *result = NULL;
  assert_ok(pdrt_expr_compile("x = 0", NULL, &expr));
  assert_fails(pdrt_expr_evaluate(expr, &x, 1, NULL, &result), PDRT_INVALID_ARGUMENT,
               "bare expression");
  pdrt_expr_release(expr);
  assert_null(result);
  assert_holds(whole, 1, 2, 3);
}

static void layouts_must_stay_inside_and_outputs_apart(void **state) {
  (void)state;
  static const pdrt_layout outside[] = {{{1, {4}}, {1}},
                                        {{1, {2}}, {1}, 2},
                                        {{1, {2}}, {-1}},
                                        {{0}, {0}, 3},
                                        {{1, {1}}, {1}, SIZE_MAX},
                                        {{1, {5}}, {PTRDIFF_MAX / 2 + 1}},
                                        {{2, {2, 2}}, {PTRDIFF_MIN, PTRDIFF_MIN}}};
  static const pdrt_layout repeating[] = {{{1, {2}}, {0}}, {{2, {2, 2}}, {1, -1}, 1}};
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2, 3);
  for (size_t i = 0; i < COUNT_OF(outside); i++) {
    assert_fails(pdrt_evaluate("x = 0", BINDINGS({"x", x, &outside[i]}), NULL), PDRT_OUT_OF_RANGE,
                 "of 'x' reaches outside its 3 elements");
  }
  for (size_t i = 0; i < COUNT_OF(repeating); i++) {
    assert_fails(pdrt_evaluate("x = 0", BINDINGS({"x", x, &repeating[i]}), NULL),
                 PDRT_INVALID_ARGUMENT, "overlaps itself");
  }
  assert_holds(x, 1, 2, 3);
}

/* `start`, then `count` of `piece` with each @ as its number, then `end`. */
static const char *repeated(const char *start, const char *piece, size_t count, const char *end) {
  char *text = case_memory(strlen(start) + count * (strlen(piece) + 8) + strlen(end) + 1);
  char *next = stpcpy(text, start);
  for (size_t i = 0; i < count * strlen(piece); i++) {
    char letter = piece[i % strlen(piece)];
    next += letter == '@' ? sprintf(next, "%zu", i / strlen(piece)) : sprintf(next, "%c", letter);
  }
  stpcpy(next, end);
  return text;
}

static void text_at_the_limits_runs(void **state) {
  (void)state;
  pdrt_binding x = pdrt_bind("x", vector_of(PDRT_I32, 1));
  assert_holds(evaluated(repeated("x", " ", PDRT_EXPR_MAX_BYTES - 1, ""), &x, 1), 1);
  if (harness_is_slow()) return;
  assert_holds(evaluated(repeated("x", "+x", PDRT_EXPR_MAX_TERMS / 2 - 1, ""), &x, 1), 1024);
  assert_holds(evaluated(repeated("", "-", PDRT_EXPR_MAX_DEPTH - 1, "x"), &x, 1), -1);
  assert_holds(evaluated(repeated("", "t@ = x; x += t@ > 0;", PDRT_EXPR_MAX_NAMES - 2, "x"), &x, 1),
               127);
  x.vector = vector_of(PDRT_F32, 1, 1);
  assert_holds(evaluated(repeated("", "x = x / sum(x) + col_sum(x);", 100, "sum(x)"), &x, 1), 102);
}

static void text_past_the_limits_is_refused(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {repeated("x", " ", PDRT_EXPR_MAX_BYTES, ""), "65536 bytes"},
      {repeated("x = x", "+x", PDRT_EXPR_MAX_TERMS / 2, ""), "2048 terms"},
      {repeated("x = ", "(", 60000, ""), "200 levels"},
      {repeated("x = ", "-", PDRT_EXPR_MAX_DEPTH, "x"), "200 levels"},
      {repeated("x = ", "x**", 600, "x"), "200 levels"},
      {repeated("x = ", "exp(", 10000, ""), "200 levels"},
      {repeated("x = x", "+v@", PDRT_EXPR_MAX_NAMES, ""), "128 names"},
      {repeated("x = 0.", "1", 600, ""), "511 characters"},
      {repeated("x = x", "+(s+@)", 200, ""), "128 scalars"},
      {repeated("x = s", "+@.5", 600, ""), "1024 steps"}};
  const pdrt_binding known[] = {pdrt_bind("x", vector_of(PDRT_F32, 1)),
                                pdrt_bind_scalar("s", pdrt_real(1))};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_fails(run_with_any_of(cases[i][0], known, COUNT_OF(known)), PDRT_LIMIT_EXCEEDED,
                 cases[i][1]);
  }
  assert_holds(known[0].vector, 1);
}

static void any_run_of_tokens_runs_or_is_blamed(void **state) {
  (void)state;
  static const char *const tokens[] = {"x",  "x",  "u", "s",    " 1",    " 2.5",   "+",  "-", "**",
                                       "//", "&",  "<", "=",    "(",     ")",      ")",  ",", ";",
                                       "\n", "\\", "#", "sum(", "col()", "where(", "u8("};
  const pdrt_binding known[] = {pdrt_bind("x", vector_of(PDRT_F32, 1, 2)),
                                pdrt_bind("u", vector_of(PDRT_U8, 3)),
                                pdrt_bind_scalar("s", pdrt_real(2))};
  uint64_t seed = 1;
  for (size_t round = harness_is_slow() ? 20 : 20000; round--;) {
    char text[80] = "x = ";
    char *next = strchr(text, 0);
    for (size_t i = 1 + test_random_below(&seed, 8); i--;) {
      next = stpcpy(next, tokens[test_random_below(&seed, COUNT_OF(tokens))]);
    }
    if (run_with_any_of(text, known, COUNT_OF(known)) == PDRT_OK) continue;
    if (!strstr(pdrt_last_error(), ", column ")) fail_test("%s: %s", text, pdrt_last_error());
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(syntax_errors_point_at_their_column),
      harness_test(type_and_shape_errors_point_at_their_column),
      harness_test(message_shows_the_line_with_a_caret),
      harness_test(bad_bindings_change_nothing),
      harness_test(layouts_must_stay_inside_and_outputs_apart),
      harness_test(text_at_the_limits_runs),
      harness_test(text_past_the_limits_is_refused),
      harness_test(any_run_of_tokens_runs_or_is_blamed),
  };
  return harness_run(tests);
}

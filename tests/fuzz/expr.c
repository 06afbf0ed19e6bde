/* Expressions, from text to kernels. A name's spelling says what is bound to it:
 *
 *   first letter  f d h b i l u p: a vector, of the types in their order; r n q: a real, an integer
 *                 or a boolean scalar; _: a new vector; any other: nothing
 *   second        which of `shapes` or `scalars`, from a
 *   third         which strides the second lowering has, from a
 *
 * A leading # asks for NumPy's types. The text is lowered for contiguous vectors and for strided
 * ones, which take other passes, and the two must give the same values. */
#include "ir/expr.h"

#include "base/shape.h"
#include "fuzz/expr_run.h"
#include "fuzz/fuzz.h"

#define MOST_COST 60000

static const pdrt_shape shapes[] = {{2, {2, 3}},
                                    {1, {3}},
                                    {2, {2, 1}},
                                    {0},
                                    {1, {2}},
                                    {3, {2, 2, 3}},
                                    {3, {2, 1, 3}},
                                    {3, {2, 2, 1}},
                                    {2, {1, 3}},
                                    {1, {1}},
                                    {2, {0, 3}},
                                    {2, {2, 0}},
                                    {2, {33, 3}},
                                    {1, {4099}},
                                    {2, {4097, 1}},
                                    {8, {2, 1, 2, 1, 1, 2, 2, 3}},
                                    {1, {1ul << 31}},
                                    {2, {1ul << 28, 1}},
                                    {3, {1ul << 40, 1, 1}},
                                    {3, {1ul << 25, 0, 1}}};

static size_t choice(const char *name, size_t position, size_t count) {
  return strlen(name) > position ? (size_t)(name[position] + 256 * count - 'a') % count : 0;
}

static pdrt_scalar scalar_named(const char *name) {
  static const int64_t integers[] = {2, 0, -1, 256, INT64_MAX, INT64_MIN};
  static const double reals[] = {0.5, -0.0, -3, 1e300, __builtin_inf(), __builtin_nan("")};
  size_t which = choice(name, 1, COUNT_OF(reals));
  if (name[0] == 'q') return pdrt_boolean(which % 2);
  return name[0] == 'r' ? pdrt_real(reals[which]) : pdrt_integer(integers[which]);
}

/* Any mix of transposed, reversed and padded. */
static void choose_strides(const pdrt_shape *shape, size_t mix, ptrdiff_t *strides) {
  ptrdiff_t stride = 1;
  for (size_t i = 0; i < shape->rank; i++) {
    size_t dimension = mix & 1 ? i : shape->rank - 1 - i;
    strides[dimension] = (mix & 2) && i != 1 ? -stride : stride;
    stride = stride * (ptrdiff_t)shape->dims[dimension] + (mix & 4 ? 1 : 0);
  }
}

static pdrt_status lower(const pdrt_expr *expr, ptrdiff_t (*strides)[PDRT_MAX_RANK],
                         expr_run *run) {
  static const char types[] = "fdhbilup";
  const char *name;
  for (size_t i = 0; (name = pdrt_expr_name_at(expr, i).name); i++) {
    const char *type = strchr(types, name[0]);
    if (type) {
      const pdrt_shape *shape = &shapes[choice(name, 1, COUNT_OF(shapes))];
      if (strides) choose_strides(shape, 7 - choice(name, 2, 8), strides[i]);
      run->forms[i] = (pdrt_form){PDRT_ARGUMENT_VECTOR, (pdrt_type)(type - types), shape,
                                  strides ? strides[i] : NULL};
    } else if (strchr("rnq", name[0])) {
      run->scalars[i] = scalar_named(name);
      run->forms[i] = (pdrt_form){PDRT_ARGUMENT_SCALAR, run->scalars[i].type};
    } else if (name[0] == '_' && pdrt_expr_name_at(expr, i).is_assigned) {
      run->forms[i].kind = PDRT_ARGUMENT_NEW;
    }
  }
  pdrt_status status = pdrt_op_lower(&expr->op, run->forms, &run->lowering);
  bool is_about_size = status == PDRT_LIMIT_EXCEEDED || status == PDRT_OUT_OF_RANGE;
  if (status != PDRT_OK) expect_refusal(status, is_about_size ? "" : ", column ");
  if (status == PDRT_OK) expr_run_check(run);
  return status;
}

static void check_names(const pdrt_expr *expr, const char *text, const expr_run *run) {
  for (size_t i = 0; i < run->lowering.parameter_count; i++) {
    pdrt_expr_name name = pdrt_expr_name_at(expr, i);
    const pdrt_effect *effect = &run->lowering.effects[i];
    expect(strstr(text, name.name) || strcmp(name.name, PDRT_EXPR_RESULT) == 0);
    expect(name.is_input || !effect->is_read);
    expect(name.is_assigned || !effect->is_written);
    if (name.is_assigned && run->forms[i].kind == PDRT_ARGUMENT_VECTOR) {
      expect(effect->is_written == (pdrt_shape_size(run->forms[i].shape) != 0));
    }
  }
}

static void compare_layouts(expr_run *plain, expr_run *strided) {
  if (expr_run_cost(plain) > MOST_COST || expr_run_cost(strided) > 10 * MOST_COST) return;
  pdrt_status status = expr_run_execute(plain, 0x00);
  expect(expr_run_execute(strided, 0x41) == status);
  if (status != PDRT_OK) expect_refusal(status, "");
  if (status == PDRT_OK) expr_run_compare(plain, strided);
}

void fuzz_one(char *text, size_t size) {
  (void)size;
  pdrt_expr *expr = NULL;
  pdrt_expr_options options = {sizeof options, .numpy_types = text[0] == '#'};
  pdrt_status status = pdrt_expr_compile(text, &options, &expr);
  if (status != PDRT_OK) {
    expect_refusal(status, strlen(text) > PDRT_EXPR_MAX_BYTES ? "bytes" : ", column ");
    expect(!expr);
    return;
  }
  expr_run plain = {0}, strided = {0};
  ptrdiff_t strides[PDRT_MAX_PARAMETERS][PDRT_MAX_RANK];
  if (lower(expr, NULL, &plain) == PDRT_OK) {
    check_names(expr, text, &plain);
    status = lower(expr, strides, &strided);
    expect(status == PDRT_OK || status == PDRT_LIMIT_EXCEEDED || status == PDRT_OUT_OF_RANGE);
    if (status == PDRT_OK) compare_layouts(&plain, &strided);
  }
  expr_run_free(&plain);
  expr_run_free(&strided);
  pdrt_expr_release(expr);
}

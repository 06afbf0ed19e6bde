#include "vector/random.h"

#include <inttypes.h>
#include <math.h>
#include <pdrt/float_mode.h>

#include "ir/graph.h"
#include "vector/call.h"
#include "vector/element.h"

/* The key of an operation: a distribution's kind, and whether it can skip scaling and shifting. */
typedef struct recipe {
  uint8_t kind;
  bool is_standard;
} recipe;

static pdrt_value parameter(pdrt_graph *graph, size_t index, pdrt_type type) {
  return pdrt_graph_convert(graph, pdrt_graph_scalar(graph, index), type);
}

/* As many random bits as the float type has digits, as a fraction. */
static pdrt_value fraction(pdrt_graph *graph, pdrt_value bits, pdrt_type type) {
  bool is_wide = type == PDRT_F64;
  pdrt_value unused =
      pdrt_graph_constant(graph, pdrt_graph_type(graph, bits), pdrt_integer(is_wide ? 11 : 8));
  pdrt_value whole = pdrt_graph_convert(
      graph, pdrt_graph_apply(graph, PDRT_IR_SHIFT_RIGHT, bits, unused, 0), type);
  pdrt_value unit = pdrt_graph_constant(graph, type, pdrt_real(is_wide ? 0x1p-53 : 0x1p-24));
  return pdrt_graph_apply(graph, PDRT_IR_MULTIPLY, whole, unit, 0);
}

static pdrt_value floats(pdrt_graph *graph, const recipe *how, pdrt_value bits, pdrt_type type) {
  pdrt_value value = how->kind == PDRT_NORMAL ? pdrt_graph_apply(graph, PDRT_IR_NORMAL, bits, 0, 0)
                                              : fraction(graph, bits, type);
  if (how->is_standard) return value;
  pdrt_value scale = parameter(graph, PDRT_RANDOM_SCALE, type);
  value =
      pdrt_graph_apply(graph, PDRT_IR_FMA, value, scale, parameter(graph, PDRT_RANDOM_SHIFT, type));
  if (how->kind == PDRT_NORMAL) return value;
  return pdrt_graph_apply(graph, PDRT_IR_MINIMUM, value,
                          parameter(graph, PDRT_RANDOM_LARGEST, type), 0);
}

static pdrt_type bits_type(pdrt_type type) {
  return pdrt_ir_value_type(type) == PDRT_F32 ? PDRT_I32 : PDRT_I64;
}

static pdrt_status lower_random(const pdrt_op *op, const pdrt_form *forms,
                                pdrt_lowering *lowering) {
  const recipe *how = op->key;
  const pdrt_form *target = &forms[PDRT_RANDOM_TARGET];
  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value seed = pdrt_graph_scalar(&graph, PDRT_RANDOM_SEED);
  pdrt_value counter = pdrt_graph_scalar(&graph, PDRT_RANDOM_COUNTER);
  pdrt_value value =
      pdrt_graph_random(&graph, bits_type(target->type), seed, counter, target->shape);
  if (how->kind == PDRT_INTEGERS) {
    pdrt_value classes = pdrt_graph_scalar(&graph, PDRT_RANDOM_SCALE);
    value = pdrt_graph_apply(&graph, PDRT_IR_MULTIPLY_HIGH, value, classes, 0);
  } else {
    value = floats(&graph, how, value, pdrt_ir_value_type(target->type));
  }
  pdrt_graph_store(&graph, PDRT_RANDOM_TARGET, target->type,
                   pdrt_graph_convert(&graph, value, target->type));
  return pdrt_graph_lower(&graph, lowering);
}

static const pdrt_op_class random_class = {"random", lower_random};

#define RANDOM_OP(kind, is_standard) \
  { &random_class, PDRT_RANDOM_PARAMETER_COUNT, &(const recipe){kind, is_standard}, sizeof(recipe) }

static const pdrt_op ops[][2] = {
    [PDRT_UNIFORM] = {RANDOM_OP(PDRT_UNIFORM, false), RANDOM_OP(PDRT_UNIFORM, true)},
    [PDRT_NORMAL] = {RANDOM_OP(PDRT_NORMAL, false), RANDOM_OP(PDRT_NORMAL, true)},
    [PDRT_INTEGERS] = {RANDOM_OP(PDRT_INTEGERS, false)},
};

static pdrt_status fit_uniform(double low, double high, pdrt_type type, pdrt_draw *draw) {
  double first = pdrt_element_round(type, low);
  double end = pdrt_element_round(type, high);
  if (!isfinite(pdrt_element_round(pdrt_ir_value_type(type), end - first))) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the range [%g, %g) is not finite in %s", low, high,
                     pdrt_type_name(type));
  }
  if (first < low) first = pdrt_element_step(type, first, true);
  double largest = end < high ? end : pdrt_element_step(type, end, false);
  if (!(first <= largest)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the range [%g, %g) holds no %s", low, high,
                     pdrt_type_name(type));
  }
  draw->op = &ops[PDRT_UNIFORM][low == 0 && high == 1 && type == pdrt_ir_value_type(type)];
  draw->scalars[PDRT_RANDOM_SCALE] = pdrt_real(end - first);
  draw->scalars[PDRT_RANDOM_SHIFT] = pdrt_real(first);
  draw->scalars[PDRT_RANDOM_LARGEST] = pdrt_real(largest);
  return PDRT_OK;
}

static pdrt_status fit_normal(double mean, double deviation, pdrt_type type, pdrt_draw *draw) {
  /* A little more than the largest magnitude that the NORMAL opcode gives. */
  double reach = type == PDRT_F64 ? 9.2 : 6.4;
  if (deviation < 0) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the deviation %g is negative", deviation);
  }
  if (!isfinite(pdrt_element_round(type, (fabs(mean) + reach * deviation) * (1 + 0x1p-20)))) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "a mean of %g and a deviation of %g are not finite in %s",
                     mean, deviation, pdrt_type_name(type));
  }
  draw->op = &ops[PDRT_NORMAL][mean == 0 && deviation == 1];
  draw->scalars[PDRT_RANDOM_SCALE] = pdrt_real(deviation);
  draw->scalars[PDRT_RANDOM_SHIFT] = pdrt_real(mean);
  return PDRT_OK;
}

static pdrt_status fit_integers(int64_t classes, pdrt_type type, pdrt_draw *draw) {
  static const int64_t largest[PDRT_TYPE_COUNT] = {
      [PDRT_I32] = INT32_MAX, [PDRT_I64] = INT64_MAX, [PDRT_U8] = UINT8_MAX, [PDRT_BOOL] = 1};
  if (classes < 1 || classes - 1 > largest[type]) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "%s cannot hold %" PRId64 " classes", pdrt_type_name(type),
                     classes);
  }
  draw->op = &ops[PDRT_INTEGERS][0];
  draw->scalars[PDRT_RANDOM_SCALE] = pdrt_integer(classes);
  return PDRT_OK;
}

static __attribute__((noinline)) pdrt_status fit(const pdrt_distribution *wanted, pdrt_type type,
                                                 pdrt_draw *draw) {
  if (wanted->kind == PDRT_UNIFORM) return fit_uniform(wanted->first, wanted->second, type, draw);
  if (wanted->kind == PDRT_NORMAL) return fit_normal(wanted->first, wanted->second, type, draw);
  return fit_integers(wanted->classes, type, draw);
}

pdrt_status pdrt_distribution_check_kind(pdrt_distribution distribution) {
  if ((size_t)distribution.kind >= PDRT_COUNT_OF(ops)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a distribution", (int)distribution.kind);
  }
  return PDRT_OK;
}

pdrt_status pdrt_draw_make(pdrt_distribution distribution, pdrt_type type, pdrt_draw *out_draw) {
  PDRT_TRY(pdrt_distribution_check_kind(distribution));
  if (pdrt_type_is_float(type) == (distribution.kind == PDRT_INTEGERS)) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "this distribution needs %s vector, not %s",
                     pdrt_type_is_float(type) ? "an integer" : "a float", pdrt_type_name(type));
  }
  out_draw->words_per_element = bits_type(type) == PDRT_I64 ? 2 : 1;
  for (size_t i = 0; i < PDRT_RANDOM_PARAMETER_COUNT; i++) out_draw->scalars[i] = pdrt_integer(0);
  pdrt_float_mode mode = pdrt_float_mode_enter();
  pdrt_status status = fit(&distribution, type, out_draw);
  pdrt_float_mode_leave(mode);
  return status;
}

pdrt_generator pdrt_draw_take(pdrt_draw *draw, pdrt_generator generator, size_t count) {
  draw->scalars[PDRT_RANDOM_SEED] = pdrt_integer((int64_t)generator.seed);
  draw->scalars[PDRT_RANDOM_COUNTER] = pdrt_integer((int64_t)generator.offset);
  generator.offset += (count * draw->words_per_element + 3) / 4;
  return generator;
}

pdrt_status pdrt_vector_random(pdrt_vector *vector, pdrt_generator *generator,
                               pdrt_distribution distribution, pdrt_stream *stream) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(generator);
  pdrt_draw draw;
  PDRT_TRY(pdrt_draw_make(distribution, vector->type, &draw));
  pdrt_generator after = pdrt_draw_take(&draw, *generator, pdrt_vector_size(vector));
  pdrt_argument arguments[PDRT_RANDOM_PARAMETER_COUNT] = {PDRT_VECTOR_ARGUMENT(vector)};
  for (size_t i = 1; i < PDRT_RANDOM_PARAMETER_COUNT; i++) {
    arguments[i] = (pdrt_argument)PDRT_SCALAR_ARGUMENT(draw.scalars[i]);
  }
  PDRT_TRY(pdrt_call(draw.op, arguments, stream));
  *generator = after;
  return PDRT_OK;
}

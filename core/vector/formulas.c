/* The named operations that are plain expressions. */
#include <pdrt/operations.h>

#include "ir/expr.h"
#include "vector/call.h"
#include "vector/element.h"

static const pdrt_op fill_op = PDRT_FORMULA("fill", 2, "y = value");
static const pdrt_op sequence_op = PDRT_FORMULA("sequence", 1, "y = index()");
static const pdrt_op equal_op = PDRT_FORMULA("equal", 3, "y = x == value");

/* For floats; for signed integers, whose magnitudes may need more bits than they have; and for
 * bytes. One that is missing is like the one before. */
static const pdrt_op reductions[][3] = {
    [PDRT_SUM] = {PDRT_FORMULA("sum", 2, "y = sum(f64(x))"), PDRT_FORMULA("sum", 2, "y = sum(x)")},
    [PDRT_ABS_SUM] = {PDRT_FORMULA("absolute sum", 2, "y = sum(f64(abs(x)))"),
                      PDRT_FORMULA("absolute sum", 2, "y = sum(abs(i64(x)))"),
                      PDRT_FORMULA("absolute sum", 2, "y = sum(x)")},
    [PDRT_MIN] = {PDRT_FORMULA("min", 2, "y = min(x)")},
    [PDRT_MAX] = {PDRT_FORMULA("max", 2, "y = max(x)")},
    [PDRT_ABS_MAX] = {PDRT_FORMULA("absolute max", 2, "y = max(abs(x))"),
                      PDRT_FORMULA("absolute max", 2, "y = max(abs(i64(x)))"),
                      PDRT_FORMULA("absolute max", 2, "y = i64(max(x))")},
    [PDRT_ARGMIN] = {PDRT_FORMULA("argmin", 2, "y = argmin(x)")},
    [PDRT_ARGMAX] = {PDRT_FORMULA("argmax", 2, "y = argmax(x)")},
};

pdrt_status pdrt_vector_fill(pdrt_vector *vector, pdrt_scalar value, pdrt_stream *stream) {
  PDRT_REQUIRE(vector);
  PDRT_TRY(pdrt_element_admit(vector->type, &value));
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(vector), PDRT_SCALAR_ARGUMENT(value)};
  return pdrt_call(&fill_op, arguments, stream);
}

pdrt_status pdrt_vector_zero(pdrt_vector *vector, pdrt_stream *stream) {
  PDRT_REQUIRE(vector);
  return pdrt_vector_fill(vector, pdrt_boolean(false), stream);
}

pdrt_status pdrt_vector_sequence(pdrt_vector *vector, pdrt_stream *stream) {
  PDRT_REQUIRE(vector);
  PDRT_TRY(pdrt_element_admit_sequence(vector->type));
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(vector)};
  return pdrt_call(&sequence_op, arguments, stream);
}

pdrt_status pdrt_vector_equal(pdrt_vector *target, pdrt_vector *source, pdrt_scalar value,
                              pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  if (!pdrt_shape_equal(&target->shape, &source->shape)) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "equal: the target has the shape %s, but the source %s",
                     pdrt_shape_format(&target->shape).text,
                     pdrt_shape_format(&source->shape).text);
  }
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(target), PDRT_VECTOR_ARGUMENT(source),
                               PDRT_SCALAR_ARGUMENT(value)};
  return pdrt_call(&equal_op, arguments, stream);
}

pdrt_status pdrt_vector_reduce(pdrt_vector *vector, pdrt_reduction reduction, pdrt_stream *stream,
                               pdrt_scalar *out_result) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_result);
  if ((size_t)reduction >= PDRT_COUNT_OF(reductions)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: %d is not a reduction", __func__, (int)reduction);
  }
  const pdrt_op *op = reductions[reduction];
  size_t column = pdrt_type_is_float(vector->type) ? 0 : pdrt_type_size(vector->type) > 1 ? 1 : 2;
  while (!op[column].class) column--;
  pdrt_vector *result = NULL;
  pdrt_argument arguments[] = {PDRT_NEW_ARGUMENT(&result), PDRT_VECTOR_ARGUMENT(vector)};
  PDRT_TRY(pdrt_call(&op[column], arguments, stream));
  pdrt_status status = pdrt_element_read(result, 0, stream, out_result);
  pdrt_vector_release(result);
  return status;
}

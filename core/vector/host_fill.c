#include "vector/host_fill.h"

#include <inttypes.h>
#include <pdrt/float_mode.h>
#include <pdrt/kernel_math.h>
#include <string.h>

#include "vector/call.h"
#include "vector/element.h"

/* Rounds or wraps the value, which is real only for a float type. */
static void encode(pdrt_type type, pdrt_scalar value, void *address) {
  bool is_real = value.type == PDRT_F64;
  switch (type) {
    case PDRT_F32:
      *(float *)address = is_real ? (float)value.real : (float)value.integer;
      break;
    case PDRT_F64:
      *(double *)address = is_real ? value.real : (double)value.integer;
      break;
    case PDRT_F16:
      *(uint16_t *)address = pdrt_math_f16_from_f32(
          is_real ? pdrt_math_round_f16_f64(value.real) : pdrt_math_round_f16_i64(value.integer));
      break;
    case PDRT_BF16:
      *(uint16_t *)address = pdrt_math_bf16_from_f32(
          is_real ? pdrt_math_round_bf16_f64(value.real) : pdrt_math_round_bf16_i64(value.integer));
      break;
    case PDRT_I32:
      *(uint32_t *)address = (uint32_t)value.integer;
      break;
    case PDRT_I64:
      *(int64_t *)address = value.integer;
      break;
    default:
      *(uint8_t *)address = (uint8_t)value.integer;
  }
}

pdrt_status pdrt_host_vector_zero(pdrt_vector *vector) {
  PDRT_TRY(pdrt_buffer_wait(vector->span.buffer, PDRT_OVERWRITE));
  if (vector->span.bytes) memset(vector->span.address, 0, vector->span.bytes);
  return PDRT_OK;
}

pdrt_status pdrt_host_vector_sequence(pdrt_vector *vector) {
  pdrt_type type = vector->type;
  PDRT_TRY(pdrt_element_admit_sequence(type));
  PDRT_TRY(pdrt_buffer_wait(vector->span.buffer, PDRT_OVERWRITE));
  char *address = vector->span.address;
  pdrt_float_mode mode = pdrt_float_mode_enter();
  for (size_t i = 0, size = pdrt_vector_size(vector); i < size; i++) {
    encode(type, pdrt_integer((int64_t)i), address + i * pdrt_type_size(type));
  }
  pdrt_float_mode_leave(mode);
  return PDRT_OK;
}

pdrt_status pdrt_host_vector_set(pdrt_vector *vector, pdrt_scalar value) {
  pdrt_type type = vector->type;
  PDRT_TRY(pdrt_check_scalar(value, "value"));
  if (value.type == PDRT_BOOL) value.integer = value.integer != 0;
  if ((type == PDRT_I32 && value.integer != (int32_t)value.integer) ||
      (type == PDRT_U8 && value.integer != (uint8_t)value.integer)) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the scalar %" PRId64 " does not fit in %s", value.integer,
                     pdrt_type_name(type));
  }
  PDRT_TRY(pdrt_buffer_wait(vector->span.buffer, PDRT_OVERWRITE));
  pdrt_float_mode mode = pdrt_float_mode_enter();
  encode(type, value, vector->span.address);
  pdrt_float_mode_leave(mode);
  return PDRT_OK;
}

/* Single elements, as numbers and as text. */
#include <inttypes.h>
#include <pdrt/float_mode.h>
#include <pdrt/kernel_math.h>
#include <pdrt/operations.h>
#include <string.h>

#include "base/text.h"
#include "vector/element.h"
#include "vector/host_fill.h"
#include "vector/vector.h"

typedef union element {
  float f32;
  double f64;
  uint16_t half;
  int32_t i32;
  int64_t i64;
  uint8_t u8;
} element;

static __attribute__((noinline)) pdrt_scalar decode(pdrt_type type, const element *bits) {
  /* clang-format off */
  switch (type) {
    case PDRT_F32: return pdrt_real(bits->f32);
    case PDRT_F64: return pdrt_real(bits->f64);
    case PDRT_F16: return pdrt_real(pdrt_math_f32_from_f16(bits->half));
    case PDRT_BF16: return pdrt_real(pdrt_math_f32_from_bf16(bits->half));
    case PDRT_I32: return pdrt_integer(bits->i32);
    case PDRT_I64: return pdrt_integer(bits->i64);
    case PDRT_U8: return pdrt_integer(bits->u8);
    default: return pdrt_boolean(bits->u8);
  }
  /* clang-format on */
}

static pdrt_scalar scalar_at(pdrt_type type, const void *address) {
  element bits = {0};
  memcpy(&bits, address, pdrt_type_size(type));
  pdrt_float_mode mode = pdrt_float_mode_enter();
  pdrt_scalar value = decode(type, &bits);
  pdrt_float_mode_leave(mode);
  return value;
}

double pdrt_element_round(pdrt_type type, double value) {
  if (type == PDRT_F16) return pdrt_math_round_f16_f64(value);
  if (type == PDRT_BF16) return pdrt_math_round_bf16_f64(value);
  return type == PDRT_F32 ? (float)value : value;
}

double pdrt_element_step(pdrt_type type, double value, bool upward) {
  if (type == PDRT_F64) return nextafter(value, upward ? INFINITY : -INFINITY);
  if (type == PDRT_F32) return nextafterf((float)value, upward ? INFINITY : -INFINITY);
  const uint16_t sign = 0x8000;
  element bits = {.half = type == PDRT_F16 ? pdrt_math_f16_from_f32((float)value)
                                           : pdrt_math_bf16_from_f32((float)value)};
  if (value == 0) bits.half = upward ? 0 : sign;
  bits.half += upward == !(bits.half & sign) ? 1 : -1;
  return decode(type, &bits).real;
}

pdrt_status pdrt_element_admit(pdrt_type type, pdrt_scalar *value) {
  if (value->type == PDRT_F64 && !pdrt_type_is_float(type)) {
    return pdrt_fail(PDRT_TYPE_MISMATCH,
                     "a real value needs a float vector, not %s; use pdrt_integer",
                     pdrt_type_name(type));
  }
  if (value->type != PDRT_I64 || type != PDRT_BOOL) return PDRT_OK;
  if (value->integer != 0 && value->integer != 1) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the scalar %" PRId64 " does not fit in bool",
                     value->integer);
  }
  value->type = PDRT_BOOL;
  return PDRT_OK;
}

pdrt_status pdrt_element_admit_sequence(pdrt_type type) {
  if (type != PDRT_BOOL) return PDRT_OK;
  return pdrt_fail(PDRT_TYPE_MISMATCH, "a bool vector cannot hold a sequence");
}

static pdrt_span span_of_elements(const pdrt_vector *vector, size_t start, size_t count) {
  size_t size = pdrt_type_size(vector->type);
  return pdrt_span_part(vector->span, start * size, count * size);
}

pdrt_status pdrt_element_read(pdrt_vector *vector, size_t index, pdrt_stream *stream,
                              pdrt_scalar *out_value) {
  PDRT_TRY(pdrt_check_range(index, 1, pdrt_vector_size(vector), "elements"));
  element bits;
  PDRT_TRY(pdrt_span_read(span_of_elements(vector, index, 1), &bits, stream));
  *out_value = scalar_at(vector->type, &bits);
  return PDRT_OK;
}

pdrt_status pdrt_vector_get(pdrt_vector *vector, size_t index, pdrt_scalar *out_value) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_value);
  return pdrt_element_read(vector, index, NULL, out_value);
}

pdrt_status pdrt_vector_set(pdrt_vector *vector, size_t index, pdrt_scalar value) {
  PDRT_REQUIRE(vector);
  PDRT_TRY(pdrt_check_range(index, 1, pdrt_vector_size(vector), "elements"));
  PDRT_TRY(pdrt_element_admit(vector->type, &value));
  pdrt_vector one = {.span = span_of_elements(vector, index, 1), .type = vector->type};
  if (pdrt_buffer_is_on_host(one.span.buffer)) return pdrt_host_vector_set(&one, value);
  PDRT_TRY(pdrt_vector_fill(&one, value, NULL));
  return pdrt_buffer_wait(one.span.buffer, PDRT_OVERWRITE);
}

static void print_real(pdrt_text *text, pdrt_type type, double value) {
  enum { MAX_DIGITS = 17 };
  if (isnan(value)) {
    pdrt_text_print(text, "nan");
    return;
  }
  char digits[32];
  for (int count = 1; count <= MAX_DIGITS; count++) {
    pdrt_text trial = pdrt_text_start(digits, sizeof digits);
    pdrt_text_print(&trial, "%.*g", count, value);
    double parsed = pdrt_text_to_real(digits, NULL);
    if (pdrt_element_round(type, parsed) != value) continue;
    /* %g would write 100 as 1e+02. */
    if (strchr(digits, '+') && fabs(parsed) < 1e15) {
      pdrt_text_print(text, "%.0f", parsed);
      return;
    }
    break;
  }
  pdrt_text_print(text, "%s", digits);
}

static void print_elements(pdrt_text *text, pdrt_type type, const char *data, size_t count) {
  pdrt_float_mode mode = pdrt_float_mode_enter();
  for (size_t i = 0; i < count; i++) {
    pdrt_scalar value = scalar_at(type, data + i * pdrt_type_size(type));
    if (i) pdrt_text_print(text, ", ");
    if (value.type == PDRT_F64) {
      print_real(text, type, value.real);
    } else if (value.type == PDRT_I64) {
      pdrt_text_print(text, "%" PRId64, value.integer);
    } else {
      pdrt_text_print(text, "%s", value.integer ? "true" : "false");
    }
  }
  pdrt_float_mode_leave(mode);
}

pdrt_status pdrt_vector_format(pdrt_vector *vector, size_t start, size_t count, char *text,
                               size_t capacity, size_t *out_length) {
  PDRT_REQUIRE(vector);
  if (capacity) PDRT_REQUIRE(text);
  size_t size = pdrt_vector_size(vector);
  PDRT_TRY(pdrt_check_range(start, 0, size, "elements"));
  if (count > size - start) count = size - start;
  pdrt_span span = span_of_elements(vector, start, count);
  char *data = pdrt_host_allocate(span.bytes);
  if (!data) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = pdrt_span_read(span, data, NULL);
  if (status == PDRT_OK) {
    pdrt_text result = pdrt_text_start(text, capacity);
    pdrt_text_print(&result, "[%s", start && count ? "..., " : "");
    print_elements(&result, vector->type, data, count);
    bool has_more = count ? start + count < size : size != 0;
    pdrt_text_print(&result, "%s%s]", has_more && count ? ", " : "", has_more ? "..." : "");
    if (out_length) *out_length = result.length;
  }
  pdrt_host_free(data);
  return status;
}

#include "reference/value.h"

#include <math.h>
#include <pdrt/ir.h>
#include <pdrt/kernel_math.h>
#include <string.h>

uint64_t element_read(pdrt_type stored, const void *address) {
  uint16_t half = 0;
  uint32_t word = 0;
  uint64_t wide = 0;
  switch (pdrt_type_size(stored)) {
    case 1:
      return *(const uint8_t *)address;
    case 2:
      memcpy(&half, address, sizeof half);
      return half;
    case 4:
      memcpy(&word, address, sizeof word);
      return word;
    default:
      memcpy(&wide, address, sizeof wide);
      return wide;
  }
}

void element_write(pdrt_type stored, void *address, uint64_t bits) {
  uint16_t half = (uint16_t)bits;
  uint32_t word = (uint32_t)bits;
  switch (pdrt_type_size(stored)) {
    case 1:
      *(uint8_t *)address = (uint8_t)bits;
      break;
    case 2:
      memcpy(address, &half, sizeof half);
      break;
    case 4:
      memcpy(address, &word, sizeof word);
      break;
    default:
      memcpy(address, &bits, sizeof bits);
  }
}

uint64_t value_load(pdrt_type stored, const void *address) {
  uint64_t bits = element_read(stored, address);
  if (stored == PDRT_F16) return value_from_real(PDRT_F32, pdrt_math_f32_from_f16(bits));
  if (stored == PDRT_BF16) return value_from_real(PDRT_F32, pdrt_math_f32_from_bf16(bits));
  return stored == PDRT_BOOL ? bits != 0 : bits;
}

void value_store(pdrt_type stored, void *address, uint64_t bits) {
  if (stored == PDRT_F16) bits = pdrt_math_f16_from_f32((float)value_to_real(PDRT_F32, bits));
  if (stored == PDRT_BF16) bits = pdrt_math_bf16_from_f32((float)value_to_real(PDRT_F32, bits));
  element_write(stored, address, bits);
}

bool elements_agree(pdrt_type stored, const void *first, const void *second, unsigned ulps) {
  uint64_t a = element_read(stored, first);
  uint64_t b = element_read(stored, second);
  if (a == b || !pdrt_type_is_float(stored)) return a == b;
  pdrt_type type = pdrt_ir_value_type(stored);
  double x = value_to_real(type, value_load(stored, first));
  double y = value_to_real(type, value_load(stored, second));
  if (isnan(x) || isnan(y)) return isnan(x) && isnan(y);
  return !signbit(x) == !signbit(y) && (a > b ? a - b : b - a) <= ulps;
}

/* A kernel's values, each held as 64 bits: a 32-bit value in the low half with zeros above, and a
 * bool as 0 or 1. */
#ifndef PDRT_REFERENCE_VALUE_H
#define PDRT_REFERENCE_VALUE_H

#include <pdrt/types.h>

/* Keeps the bits that a value of `type` has. */
static inline uint64_t value_wrap(pdrt_type type, uint64_t bits) {
  if (type == PDRT_BOOL) return bits & 1;
  return type == PDRT_F32 || type == PDRT_I32 ? (uint32_t)bits : bits;
}

/* For i32, i64 and bool. */
static inline int64_t value_to_integer(pdrt_type type, uint64_t bits) {
  return type == PDRT_I32 ? (int32_t)bits : (int64_t)bits;
}

/* For f32 and f64. */
static inline double value_to_real(pdrt_type type, uint64_t bits) {
  union {
    uint32_t bits;
    float real;
  } narrow = {(uint32_t)bits};
  union {
    uint64_t bits;
    double real;
  } wide = {bits};
  return type == PDRT_F32 ? narrow.real : wide.real;
}

static inline uint64_t value_from_real(pdrt_type type, double real) {
  union {
    float real;
    uint32_t bits;
  } narrow = {(float)real};
  union {
    double real;
    uint64_t bits;
  } wide = {real};
  return type == PDRT_F32 ? narrow.bits : wide.bits;
}

/* An element's bits as they lie in memory, with zeros above. */
uint64_t element_read(pdrt_type stored, const void *address);
void element_write(pdrt_type stored, void *address, uint64_t bits);

/* Between memory and values, as a kernel's loads and stores convert. */
uint64_t value_load(pdrt_type stored, const void *address);
void value_store(pdrt_type stored, void *address, uint64_t bits);

/* Whether two elements have the same bits, are both NaN, or are floats of one sign that lie at most
 * `ulps` steps apart. */
bool elements_agree(pdrt_type stored, const void *first, const void *second, unsigned ulps);

#endif

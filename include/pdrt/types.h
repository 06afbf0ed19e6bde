/* Element types, shapes and scalars: plain values that need no runtime. */
#ifndef PDRT_TYPES_H
#define PDRT_TYPES_H

#include <pdrt/api.h>

PDRT_BEGIN_DECLARATIONS

/* Enumerator, name and bytes. Types only append. A bool is one byte, stored as 0 or 1; any other
 * byte reads as true. */
#define PDRT_TYPES(X)     \
  X(PDRT_F32, "f32", 4)   \
  X(PDRT_F64, "f64", 8)   \
  X(PDRT_F16, "f16", 2)   \
  X(PDRT_BF16, "bf16", 2) \
  X(PDRT_I32, "i32", 4)   \
  X(PDRT_I64, "i64", 8)   \
  X(PDRT_U8, "u8", 1)     \
  X(PDRT_BOOL, "bool", 1)

#define PDRT_TYPE_ENUMERATOR(type, name, bytes) type,
typedef enum pdrt_type { PDRT_TYPES(PDRT_TYPE_ENUMERATOR) PDRT_TYPE_COUNT } pdrt_type;
#undef PDRT_TYPE_ENUMERATOR

/* The bytes of one element, or 0 for a value that is no type. */
static inline size_t pdrt_type_size(pdrt_type type) {
#define PDRT_TYPE_BYTES(type, name, bytes) bytes,
  static const uint8_t sizes[] = {PDRT_TYPES(PDRT_TYPE_BYTES)};
#undef PDRT_TYPE_BYTES
  return (unsigned)type < PDRT_TYPE_COUNT ? sizes[type] : 0;
}

static inline const char *pdrt_type_name(pdrt_type type) {
#define PDRT_TYPE_NAME(type, name, bytes) name,
  static const char *const names[] = {PDRT_TYPES(PDRT_TYPE_NAME)};
#undef PDRT_TYPE_NAME
  return (unsigned)type < PDRT_TYPE_COUNT ? names[type] : "unknown";
}

static inline bool pdrt_type_is_float(pdrt_type type) {
  return type == PDRT_F32 || type == PDRT_F64 || type == PDRT_F16 || type == PDRT_BF16;
}

#define PDRT_MAX_RANK 8

/* Row-major dimensions. Rank 0 is a single element. Kernels see the last dimension as columns and
 * all the others as rows. */
typedef struct pdrt_shape {
  size_t rank;
  size_t dims[PDRT_MAX_RANK];
} pdrt_shape;

static inline pdrt_shape pdrt_shape_1d(size_t size) {
  pdrt_shape shape = {1, {size}};
  return shape;
}

static inline pdrt_shape pdrt_shape_2d(size_t rows, size_t columns) {
  pdrt_shape shape = {2, {rows, columns}};
  return shape;
}

static inline pdrt_shape pdrt_shape_3d(size_t batch, size_t rows, size_t columns) {
  pdrt_shape shape = {3, {batch, rows, columns}};
  return shape;
}

/* One number on the host: PDRT_F64 in `real`, or PDRT_I64 or PDRT_BOOL in `integer`. */
typedef struct pdrt_scalar {
  pdrt_type type;
  union {
    double real;
    int64_t integer;
  };
} pdrt_scalar;

static inline pdrt_scalar pdrt_real(double value) {
  pdrt_scalar scalar = {PDRT_F64, {value}};
  return scalar;
}

static inline pdrt_scalar pdrt_integer(int64_t value) {
  pdrt_scalar scalar = {PDRT_I64, {0}};
  scalar.integer = value;
  return scalar;
}

static inline pdrt_scalar pdrt_boolean(bool value) {
  pdrt_scalar scalar = pdrt_integer(value);
  scalar.type = PDRT_BOOL;
  return scalar;
}

/* Where bytes live. On a device whose memory the host can address, all three are alike. */
typedef enum pdrt_memory_kind {
  PDRT_MEMORY_DEVICE,
  PDRT_MEMORY_PINNED, /* host memory that the device copies without blocking */
  PDRT_MEMORY_HOST    /* any other host memory; pdrt only wraps it */
} pdrt_memory_kind;

PDRT_END_DECLARATIONS

#endif

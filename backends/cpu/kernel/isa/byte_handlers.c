/* Arithmetic for bytewise plans, where a vector's lanes are unsigned bytes. */
#include "kernel/isa/handler.h"

#define TRUTH(comparison) ((simd_bytes)(comparison)&1)

/* Half a unit more than a byte, over another, is never within rounding of a whole number. */
SIMD_FUNCTION simd_bytes quotient(simd_bytes a, simd_bytes b) {
  simd_u32 quotients = {0};
  simd_bytes is_zero = (simd_bytes)(b == 0);
  PDRT_MATH_UNROLL
  for (int shift = 0; shift < 32; shift += 8) {
    simd_f32 dividend = simd_f32_from_i32((simd_i32)((simd_u32)a >> shift & 0xff));
    simd_f32 divisor = simd_f32_from_i32((simd_i32)((simd_u32)(b | is_zero) >> shift & 0xff));
    simd_i32 whole = __builtin_convertvector((dividend + 0.5f) * (1 / divisor), simd_i32);
    quotients |= (simd_u32)whole << shift;
  }
  return (simd_bytes)quotients & ~is_zero;
}

SIMD_FUNCTION simd_bytes modulo(simd_bytes a, simd_bytes b) {
  return (a - quotient(a, b) * b) & (simd_bytes)(b != 0);
}

#define HANDLERS(X)                                                             \
  X(MACHINE_MOVE, U8, simd_bytes, a, SCALAR, NONE, NONE)                        \
  FREQUENT_BINARY(X, PDRT_IR_ADD, U8, simd_bytes, (a + b))                      \
  ORDERED_BINARY(X, PDRT_IR_SUBTRACT, U8, simd_bytes, (a - b))                  \
  BINARY_WITH_SCALAR(X, PDRT_IR_MULTIPLY, U8, simd_bytes, (a * b))              \
  FREQUENT_BINARY(X, PDRT_IR_AND, U8, simd_bytes, (a & b))                      \
  BINARY_WITH_SCALAR(X, PDRT_IR_OR, U8, simd_bytes, (a | b))                    \
  BINARY_WITH_SCALAR(X, PDRT_IR_XOR, U8, simd_bytes, (a ^ b))                   \
  FREQUENT_BINARY(X, PDRT_IR_MINIMUM, U8, simd_bytes, simd_lesser_bytes(a, b))  \
  FREQUENT_BINARY(X, PDRT_IR_MAXIMUM, U8, simd_bytes, simd_greater_bytes(a, b)) \
  BINARY_WITH_SCALAR(X, PDRT_IR_FLOOR_DIVIDE, U8, simd_bytes, quotient(a, b))   \
  BINARY_WITH_SCALAR(X, PDRT_IR_MODULO, U8, simd_bytes, modulo(a, b))           \
  UNARY(X, PDRT_IR_NEGATE, U8, simd_bytes, -a)                                  \
  UNARY(X, PDRT_IR_NOT, U8, simd_bytes, ~a)                                     \
  FREQUENT_BINARY(X, PDRT_IR_EQUAL, U8, simd_bytes, TRUTH(a == b))              \
  FREQUENT_BINARY(X, PDRT_IR_NOT_EQUAL, U8, simd_bytes, TRUTH(a != b))          \
  ORDERED_BINARY(X, PDRT_IR_LESS, U8, simd_bytes, TRUTH(a < b))                 \
  ORDERED_BINARY(X, PDRT_IR_LESS_EQUAL, U8, simd_bytes, TRUTH(a <= b))          \
  SELECTION(X, PDRT_IR_SELECT, U8, simd_bytes, (c ^ (-a & (b ^ c))))

HANDLERS(DEFINE_HANDLER)

/* ---- Minima and maxima of rows, into the first vector of the i32 lanes ---- */

SIMD_FUNCTION simd_bytes extreme(bool is_min, simd_bytes a, simd_bytes b) {
  return is_min ? simd_lesser_bytes(a, b) : simd_greater_bytes(a, b);
}

SIMD_FUNCTION void fold_bytes(bool is_min, char *lanes, const simd_i32 *block, size_t ragged) {
  simd_bytes values[MACHINE_REGISTERS];
  FOR_EACH_REGISTER(i) values[i] = (simd_bytes)block[i];
  if (__builtin_expect(ragged, 0)) {
    simd_bytes numbers = (simd_bytes)((simd_u32)simd_iota_i32() * 0x04040404 + 0x03020100);
    FOR_EACH_REGISTER(i) {
      uint8_t count = (uint8_t)smaller(ragged - smaller(ragged, i * SIMD_BYTES), SIMD_BYTES);
      simd_bytes is_past = (simd_bytes)(numbers >= count);
      values[i] = is_min ? values[i] | is_past : values[i] & ~is_past;
    }
  }
  simd_bytes best = values[0];
  FOR_EACH_REGISTER(i) best = extreme(is_min, best, values[i]);
  best = extreme(is_min, best, (simd_bytes)((simd_u32)best >> 16));
  simd_i32 whole = (simd_i32)extreme(is_min, best, (simd_bytes)((simd_u32)best >> 8)) & 0xff;
  simd_i32 held = simd_load_i32(lanes);
  simd_store_i32(lanes, is_min ? simd_lesser_i32(held, whole) : simd_greater_i32(held, whole));
}

#define FOLDS(X) UNARY(X, PDRT_IR_ROW_MIN, U8, , ) UNARY(X, PDRT_IR_ROW_MAX, U8, , )

#define DEFINE_FOLD(operation, type, lanes, result, ...)                   \
  HANDLER_HEAD(operation, type, __VA_ARGS__) {                             \
    const simd_i32 block[] = HANDLER_ACCUMULATOR;                          \
    fold_bytes((operation) == PDRT_IR_ROW_MIN, MEMORY_OF_SCALAR(1), block, \
               mode_of(streams)->ragged);                                  \
    return RUN_STEP_AFTER_STORE();                                         \
  }

FOLDS(DEFINE_FOLD)

const machine_handler PART(byte_handlers)[] = {HANDLERS(LIST_HANDLER) FOLDS(LIST_HANDLER){0}};

/* Loads, stores, conversions, and the ends of a list of steps. */
#include "kernel/isa/handler.h"

#define MOVES(X, TYPE, lanes)                         \
  X(MACHINE_MOVE, TYPE, lanes, a, MEMORY, NONE, NONE) \
  X(MACHINE_MOVE, TYPE, lanes, a, SCALAR, NONE, NONE)

#define SAME_WIDTH(X)                                                 \
  MOVES(X, I32, simd_i32)                                             \
  MOVES(X, I64, simd_i64)                                             \
  UNARY(X, MACHINE_TO_F32, I32, simd_i32, simd_f32_from_i32(a))       \
  UNARY(X, MACHINE_TO_I32, F32, simd_f32, simd_i32_from_f32(a))       \
  UNARY(X, MACHINE_TO_F64, I64, simd_i64, simd_f64_from_i64(a))       \
  UNARY(X, MACHINE_TO_I64, F64, simd_f64, simd_i64_from_f64(a))       \
  UNARY(X, PDRT_IR_ROUND_F16, F32, simd_f32, simd_round_f16_f32(a))   \
  UNARY(X, PDRT_IR_ROUND_BF16, F32, simd_f32, simd_round_bf16_f32(a)) \
  UNARY(X, PDRT_IR_ROUND_F16, I32, simd_i32, simd_round_f16_i32(a))   \
  UNARY(X, PDRT_IR_ROUND_BF16, I32, simd_i32, simd_round_bf16_i32(a))

SAME_WIDTH(DEFINE_HANDLER)

/* ---- From narrower memory: the third item is how many times narrower ---- */

#define WIDENING(X, ...) X(__VA_ARGS__, MEMORY, NONE, NONE)
#define WIDENINGS(X)                                                                   \
  WIDENING(X, PDRT_IR_LOAD, F16, 2, simd_f32_from_f16(simd_load_u16(from)))            \
  WIDENING(X, PDRT_IR_LOAD, BF16, 2, simd_f32_from_bf16(simd_load_u16(from)))          \
  WIDENING(X, PDRT_IR_LOAD, U8, 4, simd_i32_from_u8(simd_load_u8(from)))               \
  WIDENING(X, PDRT_IR_LOAD, BOOL, 4,                                                   \
           simd_lesser_i32(simd_i32_from_u8(simd_load_u8(from)), simd_spread_i32(1)))  \
  WIDENING(X, MACHINE_TO_F64, F32, 2, simd_f64_from_f32((simd_f32)load_half(from), 0)) \
  WIDENING(X, MACHINE_TO_I64, F32, 2, simd_i64_from_f32((simd_f32)load_half(from), 0)) \
  WIDENING(X, MACHINE_TO_F64, I32, 2, simd_f64_from_i32(load_half(from), 0))           \
  WIDENING(X, MACHINE_TO_I64, I32, 2, simd_i64_from_i32(load_half(from), 0))

#define DEFINE_WIDENING(operation, type, factor, result, ...) \
  HANDLER_HEAD(operation, type, __VA_ARGS__) {                \
    simd_i32 block[] = HANDLER_ACCUMULATOR;                   \
    const char *from = MEMORY_OF_MEMORY(0);                   \
    FOR_EACH_REGISTER(i) {                                    \
      block[i] = (simd_i32)(result);                          \
      from += SIMD_BYTES / (factor);                          \
    }                                                         \
    return RUN_NEXT_STEP();                                   \
  }

WIDENINGS(DEFINE_WIDENING)

/* ---- From two halves, the low one in memory, to a whole: each pair of vectors gives one ---- */

#define NARROWING(X, ...) X(__VA_ARGS__, MEMORY, ACCUMULATOR, NONE)
#define NARROWINGS(X)                                                  \
  NARROWING(X, MACHINE_TO_F32, F64, simd_f64, simd_f32_from_f64)       \
  NARROWING(X, MACHINE_TO_F32, I64, simd_i64, simd_f32_from_i64)       \
  NARROWING(X, MACHINE_TO_I32, F64, simd_f64, simd_i32_from_f64)       \
  NARROWING(X, MACHINE_TO_I32, I64, simd_i64, simd_i32_from_i64)       \
  NARROWING(X, PDRT_IR_ROUND_F16, F64, simd_f64, simd_round_f16_f64)   \
  NARROWING(X, PDRT_IR_ROUND_F16, I64, simd_i64, simd_round_f16_i64)   \
  NARROWING(X, PDRT_IR_ROUND_BF16, F64, simd_f64, simd_round_bf16_f64) \
  NARROWING(X, PDRT_IR_ROUND_BF16, I64, simd_i64, simd_round_bf16_i64)

#define DEFINE_NARROWING(operation, type, lanes, convert, ...)                                    \
  HANDLER_HEAD(operation, type, __VA_ARGS__) {                                                    \
    const simd_i32 high[] = HANDLER_ACCUMULATOR;                                                  \
    const char *low = MEMORY_OF_MEMORY(0);                                                        \
    simd_i32 block[MACHINE_REGISTERS];                                                            \
    PDRT_MATH_UNROLL                                                                              \
    for (size_t i = 0; i < MACHINE_REGISTERS; i += 2) {                                           \
      block[i / 2] =                                                                              \
          (simd_i32)convert(READ_MEMORY(lanes, low, i), READ_MEMORY(lanes, low, i + 1));          \
      block[(MACHINE_REGISTERS + i) / 2] = (simd_i32)convert((lanes)high[i], (lanes)high[i + 1]); \
    }                                                                                             \
    return RUN_NEXT_STEP();                                                                       \
  }

NARROWINGS(DEFINE_NARROWING)

/* ---- Stores: the third item is the type of the vector that goes to memory ---- */

#define STORES(X)                                                   \
  UNARY(X, PDRT_IR_STORE, I32, i32, a)                              \
  UNARY(X, PDRT_IR_STORE, F16, u16, simd_f16_from_f32((simd_f32)a)) \
  UNARY(X, PDRT_IR_STORE, BF16, u16, simd_bf16_from_f32((simd_f32)a))

#define DEFINE_STORE(operation, type, stored, result, ...)             \
  HANDLER_HEAD(operation, type, __VA_ARGS__) {                         \
    const simd_i32 block[] = HANDLER_ACCUMULATOR;                      \
    char *target = MEMORY_OF_MEMORY(1);                                \
    FOR_EACH_REGISTER(i) {                                             \
      simd_i32 a = block[i];                                           \
      simd_store_##stored(target + i * sizeof(simd_##stored), result); \
    }                                                                  \
    return RUN_STEP_AFTER_STORE();                                     \
  }

STORES(DEFINE_STORE)

static const machine_step *store_low_bytes(HANDLER_PARAMETERS) {
  const simd_i32 block[] = HANDLER_ACCUMULATOR;
  char *target = MEMORY_OF_MEMORY(1);
  simd_store_i32(target, (simd_i32)simd_bytes_from_i32(block));
  simd_store_i32(target + SIMD_BYTES, (simd_i32)simd_bytes_from_i32(block + 4));
  return RUN_STEP_AFTER_STORE();
}

SIMD_FUNCTION void store_block(const simd_i32 *block, char *target, bool is_uncached) {
  if (__builtin_expect(is_uncached, 0)) {
    FOR_EACH_REGISTER(i) simd_stream(target + i * SIMD_BYTES, (simd_u32)block[i]);
  } else {
    FOR_EACH_REGISTER(i) simd_store_i32(target + i * SIMD_BYTES, block[i]);
  }
}

SIMD_FUNCTION bool is_uncached(const machine_step *step, char *const *streams) {
  return mode_of(streams)->uncached >> step->places[2].offset & 1;
}

static const machine_step *output(HANDLER_PARAMETERS) {
  const simd_i32 block[] = HANDLER_ACCUMULATOR;
  store_block(block, MEMORY_OF_MEMORY(1), is_uncached(step, streams));
  return RUN_STEP_AFTER_STORE();
}

static const machine_step *take_pause(HANDLER_PARAMETERS) {
  const simd_i32 block[] = HANDLER_ACCUMULATOR;
  (void)block, (void)streams, (void)position;
  return step + 1;
}

#define HANDLERS(X) SAME_WIDTH(X) WIDENINGS(X) NARROWINGS(X) STORES(X)

const machine_handler PART(move_handlers)[] = {
    {MACHINE_OUTPUT, PDRT_I32, {MACHINE_ACCUMULATOR}, (machine_code *)output},
    {PDRT_IR_STORE, PDRT_U8, {MACHINE_ACCUMULATOR}, (machine_code *)store_low_bytes},
    {PDRT_IR_STORE, PDRT_BOOL, {MACHINE_ACCUMULATOR}, (machine_code *)store_low_bytes},
    {MACHINE_PAUSE, PDRT_I32, {MACHINE_NONE}, (machine_code *)take_pause},
    HANDLERS(LIST_HANDLER){0}};

/* How handlers are written. A file lists its operations once, as a macro of the form
 *
 *   #define HANDLERS(X) \
 *     X(PDRT_IR_SQRT, F32, simd_f32, simd_sqrt_f32(a), ACCUMULATOR, NONE, NONE)
 *
 * with the operation, its type, the type of its arguments a, b and c, its result for one vector,
 * and where each argument comes from. HANDLERS(DEFINE_HANDLER) then makes the functions and
 * HANDLERS(LIST_HANDLER) the entries of a table. */
#ifndef PDRT_CPU_KERNEL_ISA_HANDLER_H
#define PDRT_CPU_KERNEL_ISA_HANDLER_H

#include "kernel/isa/parts.h"

/* Eight vectors is as many as the calling conventions of x86-64 and AArch64 keep in registers. */
#define HANDLER_PARAMETERS                                                                   \
  const machine_step *step, char *const *streams, size_t position, simd_i32 r0, simd_i32 r1, \
      simd_i32 r2, simd_i32 r3, simd_i32 r4, simd_i32 r5, simd_i32 r6, simd_i32 r7
#define HANDLER_ACCUMULATOR \
  { r0, r1, r2, r3, r4, r5, r6, r7 }

/* Returns the step to go on with after a pause, or NULL. */
typedef const machine_step *handler_function(HANDLER_PARAMETERS);

/* As a handler's last act, an optimising compiler makes this a jump. */
SIMD_FUNCTION const machine_step *run_step(const machine_step *step, char *const *streams,
                                           size_t position, simd_i32 r0, simd_i32 r1, simd_i32 r2,
                                           simd_i32 r3, simd_i32 r4, simd_i32 r5, simd_i32 r6,
                                           simd_i32 r7) {
  return ((handler_function *)step->handler)(step, streams, position, r0, r1, r2, r3, r4, r5, r6,
                                             r7);
}

#define RUN_NEXT_STEP()                                                                   \
  run_step(step + 1, streams, position, block[0], block[1], block[2], block[3], block[4], \
           block[5], block[6], block[7])

#define RUN_STEP_AFTER_STORE() (step->places[0].offset ? NULL : RUN_NEXT_STEP())

#define FOR_EACH_REGISTER(i) PDRT_MATH_UNROLL for (size_t i = 0; (i) < MACHINE_REGISTERS; (i)++)

SIMD_FUNCTION char *address_of(const machine_place *place, char *const *streams, size_t position) {
  return streams[place->stream] + (position * place->scale + place->offset);
}

SIMD_FUNCTION const machine_mode *mode_of(char *const *streams) {
  return (const machine_mode *)streams[STREAM_MODE];
}

/* Where the argument at each place is, by its source. */
#define MEMORY_OF_NONE(place) NULL
#define MEMORY_OF_ACCUMULATOR(place) NULL
#define MEMORY_OF_MEMORY(place) address_of(&step->places[place], streams, position)
#define MEMORY_OF_SCALAR(place) address_of(&step->places[place], streams, 0)
#define MEMORY_OF_PRODUCT(place) MEMORY_OF_MEMORY(place)

/* Vector i of an argument, by its source. */
#define READ_NONE(lanes, memory, i) ((void)(memory), (lanes){0})
#define READ_ACCUMULATOR(lanes, memory, i) ((void)(memory), (lanes)block[i])
#define READ_MEMORY(lanes, memory, i) ((lanes)simd_load_i32((memory) + (i)*SIMD_BYTES))
#define READ_SCALAR(lanes, memory, i) ((lanes)load_spread(memory, sizeof(lanes){0}[0]))
#define READ_PRODUCT(lanes, memory, i) \
  (READ_MEMORY(lanes, memory, i) * READ_SCALAR(lanes, MEMORY_OF_SCALAR(2), i))

#define HANDLER_NAME(operation, type, from_a, from_b, from_c) \
  run_##operation##_##type##_##from_a##_##from_b##_##from_c
#define HANDLER_HEAD(...) static const machine_step *HANDLER_NAME(__VA_ARGS__)(HANDLER_PARAMETERS)

#define DEFINE_HANDLER(operation, type, lanes, result, from_a, from_b, from_c) \
  HANDLER_HEAD(operation, type, from_a, from_b, from_c) {                      \
    simd_i32 block[] = HANDLER_ACCUMULATOR;                                    \
    const char *first = MEMORY_OF_##from_a(0);                                 \
    const char *second = MEMORY_OF_##from_b(1);                                \
    const char *third = MEMORY_OF_##from_c(2);                                 \
    FOR_EACH_REGISTER(i) {                                                     \
      lanes a = READ_##from_a(lanes, first, i);                                \
      __attribute__((unused)) lanes b = READ_##from_b(lanes, second, i);       \
      __attribute__((unused)) lanes c = READ_##from_c(lanes, third, i);        \
      block[i] = (simd_i32)(result);                                           \
    }                                                                          \
    return RUN_NEXT_STEP();                                                    \
  }

#define LIST_HANDLER(operation, type, lanes, result, from_a, from_b, from_c) \
  {operation,                                                                \
   PDRT_##type,                                                              \
   {MACHINE_##from_a, MACHINE_##from_b, MACHINE_##from_c},                   \
   (machine_code *)HANDLER_NAME(operation, type, from_a, from_b, from_c)},

/* Sets of sources, from the least that an operation needs to all that a frequent one is worth.
 * Each takes the first four items of a list's entry. */
#define UNARY(X, ...) X(__VA_ARGS__, ACCUMULATOR, NONE, NONE)
#define FREQUENT_UNARY(X, ...) \
  UNARY(X, __VA_ARGS__)        \
  X(__VA_ARGS__, MEMORY, NONE, NONE)
#define BINARY(X, ...) X(__VA_ARGS__, ACCUMULATOR, MEMORY, NONE)
#define BINARY_WITH_SCALAR(X, ...) \
  BINARY(X, __VA_ARGS__)           \
  X(__VA_ARGS__, ACCUMULATOR, SCALAR, NONE)
#define FREQUENT_BINARY(X, ...)        \
  BINARY_WITH_SCALAR(X, __VA_ARGS__)   \
  X(__VA_ARGS__, MEMORY, MEMORY, NONE) \
  X(__VA_ARGS__, MEMORY, SCALAR, NONE)
/* To add to an operation whose arguments cannot be swapped. */
#define REVERSED(X, ...)                    \
  X(__VA_ARGS__, MEMORY, ACCUMULATOR, NONE) \
  X(__VA_ARGS__, SCALAR, ACCUMULATOR, NONE)
#define ORDERED_BINARY(X, ...)    \
  FREQUENT_BINARY(X, __VA_ARGS__) \
  REVERSED(X, __VA_ARGS__)
#define SELECTION(X, ...)                     \
  X(__VA_ARGS__, ACCUMULATOR, MEMORY, MEMORY) \
  X(__VA_ARGS__, ACCUMULATOR, MEMORY, SCALAR) \
  X(__VA_ARGS__, ACCUMULATOR, SCALAR, MEMORY) \
  X(__VA_ARGS__, ACCUMULATOR, SCALAR, SCALAR) \
  X(__VA_ARGS__, MEMORY, ACCUMULATOR, MEMORY) \
  X(__VA_ARGS__, MEMORY, MEMORY, ACCUMULATOR)

/* Defines outlined_<name>, which keeps a long and rare function from being copied eight times. */
#define OUTLINE_UNARY(name, lanes)               \
  SIMD_OUTLINED lanes outlined_##name(lanes a) { \
    return simd_##name(a);                       \
  }
#define OUTLINE_BINARY(name, lanes)                       \
  SIMD_OUTLINED lanes outlined_##name(lanes a, lanes b) { \
    return simd_##name(a, b);                             \
  }

#endif

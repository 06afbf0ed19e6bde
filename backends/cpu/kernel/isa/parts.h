/* What the files of this folder, which are compiled for each instruction set, give each other. */
#ifndef PDRT_CPU_KERNEL_ISA_PARTS_H
#define PDRT_CPU_KERNEL_ISA_PARTS_H

#include "kernel/execute/worker.h"
#include "simd/simd.h"

#define CACHE_LINE 64
#define BLOCK_POSITIONS ((size_t)MACHINE_REGISTERS * SIMD_LANES32)

/* The external name of a part. */
#define PART(name) PDRT_CPU_PER_ISA(pdrt_cpu_kernel_##name)

/* Each list ends with an entry that has no code. */
extern const machine_handler PART(move_handlers)[], PART(float_handlers)[],
    PART(integer_handlers)[], PART(logic_handlers)[], PART(math_handlers)[], PART(fold_handlers)[],
    PART(byte_handlers)[];

stage_function PART(fetch), PART(gather), PART(count_up), PART(random), PART(spread), PART(pick),
    PART(recall), PART(bind), PART(compute), PART(write), PART(scatter), PART(tally), PART(reduce),
    PART(find), PART(open_lanes), PART(close_lanes);

const plan_reducer *PART(find_reducer)(pdrt_ir_opcode row_opcode, pdrt_type type);

/* Steps are in bytes, and the two sides are the same or apart. */
#define copy_elements PART(copy_elements)
void copy_elements(char *target, int64_t target_step, const char *source, int64_t source_step,
                   size_t count, size_t size);

/* From `piece` to twice as many bytes, as two pieces that overlap. */
SIMD_FUNCTION void copy_ends(char *target, const char *source, size_t bytes, size_t piece) {
  memmove(target, source, piece);
  memmove(target + bytes - piece, source + bytes - piece, piece);
}

/* The two sides are the same or apart. Masked stores would be shorter, but are slow before
 * AVX-512. */
SIMD_FUNCTION void copy_bytes(char *target, const char *source, size_t bytes) {
  if (bytes >= SIMD_BYTES) {
#pragma GCC unroll 4
    for (size_t done = 0; done + SIMD_BYTES < bytes; done += SIMD_BYTES) {
      simd_store_i32(target + done, simd_load_i32(source + done));
    }
    simd_store_i32(target + bytes - SIMD_BYTES, simd_load_i32(source + bytes - SIMD_BYTES));
  } else if (SIMD_BYTES == 64) {
    simd_store_bytes(target, simd_load_bytes(source, bytes), bytes);
  } else if (bytes >= 16) {
    copy_ends(target, source, bytes, 16);
  } else if (bytes >= 8) {
    copy_ends(target, source, bytes, 8);
  } else if (bytes >= 4) {
    copy_ends(target, source, bytes, 4);
  } else {
    for (size_t i = 0; i < bytes; i++) target[i] = source[i];
  }
}

/* The lanes of `x` that the constant `lanes` names. */
SIMD_FUNCTION simd_i32 permute(simd_i32 x, simd_i32 lanes) {
#ifdef __clang__
  simd_i32 picked = x;
  PDRT_MATH_UNROLL
  for (int i = 0; i < SIMD_LANES32; i++) picked[i] = x[lanes[i]];
  return picked;
#else
  return __builtin_shuffle(x, lanes);
#endif
}

/* The first half of a vector from memory. The other half is undefined. */
SIMD_FUNCTION simd_i32 load_half(const void *address) {
#if SIMD_BYTES == 64
  return (simd_i32)_mm512_castsi256_si512(_mm256_loadu_si256(address));
#elif SIMD_BYTES == 32
  return (simd_i32)_mm256_castsi128_si256(_mm_loadu_si128(address));
#else
  int64_t half;
  memcpy(&half, address, sizeof half);
  return (simd_i32)(simd_i64){half};
#endif
}

/* A vector filled with an element of 1, 2, 4 or 8 bytes. */
SIMD_FUNCTION simd_i32 load_spread(const void *address, size_t size) {
  uint16_t half;
  int32_t narrow;
  int64_t wide;
  if (size == 1) return (simd_i32)SIMD_SPREAD(simd_bytes, *(const uint8_t *)address);
  if (size == sizeof half) {
    memcpy(&half, address, sizeof half);
    return simd_spread_i32((int32_t)(half * 0x10001u));
  }
  if (size == sizeof narrow) {
    memcpy(&narrow, address, sizeof narrow);
    return simd_spread_i32(narrow);
  }
  memcpy(&wide, address, sizeof wide);
  return (simd_i32)simd_spread_i64(wide);
}

#endif

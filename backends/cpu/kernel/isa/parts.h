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
    PART(integer_handlers)[], PART(logic_handlers)[], PART(math_handlers)[], PART(fold_handlers)[];

stage_function PART(fetch), PART(gather), PART(count_up), PART(random), PART(spread), PART(pick),
    PART(recall), PART(bind), PART(compute), PART(write), PART(scatter), PART(tally), PART(reduce),
    PART(open_lanes), PART(close_lanes);

const plan_reducer *PART(find_reducer)(pdrt_ir_opcode row_opcode, pdrt_type type);

/* Steps are in bytes, and the two sides are the same or apart. */
#define copy_elements PART(copy_elements)
void copy_elements(char *target, int64_t target_step, const char *source, int64_t source_step,
                   size_t count, size_t size);

/* The two sides are the same or apart. */
SIMD_FUNCTION void copy_bytes(char *target, const char *source, size_t bytes) {
  size_t done = 0;
  for (; done + SIMD_BYTES <= bytes; done += SIMD_BYTES) {
    simd_store_i32(target + done, simd_load_i32(source + done));
  }
  size_t rest = bytes - done;
  if (rest) simd_store_bytes(target + done, simd_load_bytes(source + done, rest), rest);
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

/* A vector filled with an element of 4 or 8 bytes. */
SIMD_FUNCTION simd_i32 load_spread(const void *address, size_t size) {
  int32_t narrow;
  int64_t wide;
  if (size == sizeof narrow) {
    memcpy(&narrow, address, sizeof narrow);
    return simd_spread_i32(narrow);
  }
  memcpy(&wide, address, sizeof wide);
  return (simd_i32)simd_spread_i64(wide);
}

#endif

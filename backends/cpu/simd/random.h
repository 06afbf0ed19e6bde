/* Part of simd.h: consecutive words of a Philox stream, as the RANDOM opcode defines it. */
#ifndef PDRT_CPU_SIMD_RANDOM_H
#define PDRT_CPU_SIMD_RANDOM_H

#include "simd/primitives.h"

#define SIMD_RANDOM_VECTORS 8
#define SIMD_RANDOM_WORDS ((size_t)SIMD_RANDOM_VECTORS * SIMD_LANES32)

/* The SIMD_RANDOM_WORDS words from `counter` on. Read as i64 they are pairs, low word first. */
SIMD_FUNCTION void simd_random_block(uint64_t key, uint64_t counter, simd_i32 *out_vectors) {
  enum { GROUPS = SIMD_RANDOM_VECTORS / 2 };
  /* The even lanes of a group make one vector of words, and the odd lanes the next. */
  simd_u64 lane = (simd_u64)simd_iota_i64();
  simd_u64 counters = (lane >> 1) + (lane & 1) * (SIMD_LANES64 / 2) + counter;
  simd_u64 keys = SIMD_SPREAD(simd_u64, key);
  simd_philox_state states[GROUPS];
  PDRT_MATH_UNROLL
  for (uint64_t group = 0; group < GROUPS; group++) {
    states[group] = simd_philox_start(counters + group * SIMD_LANES64);
  }
  /* The groups advance together, to hide the latency of each round. */
  PDRT_MATH_UNROLL
  for (uint64_t round = 0; round < PDRT_MATH_PHILOX_ROUNDS; round++) {
    PDRT_MATH_UNROLL
    for (int group = 0; group < GROUPS; group++) {
      states[group] = simd_philox_round(states[group], keys, round);
    }
  }
  PDRT_MATH_UNROLL
  for (int group = 0; group < GROUPS; group++) {
    simd_philox_words words = simd_philox_finish(states[group]);
    out_vectors[2 * group] = (simd_i32)simd_even_lanes_of_both(words.low, words.high);
    out_vectors[2 * group + 1] = (simd_i32)simd_odd_lanes_of_both(words.low, words.high);
  }
}

/* Writes `count` words, starting with word `first` of the stream that starts at `counter`. */
SIMD_OUTLINED void simd_random_words(uint64_t key, uint64_t counter, uint64_t first, size_t count,
                                     void *out_words) {
  char *next = out_words;
  size_t skipped = first % 4;
  for (counter += first / 4; count > 0; counter += SIMD_RANDOM_WORDS / 4) {
    simd_i32 block[SIMD_RANDOM_VECTORS];
    simd_random_block(key, counter, block);
    size_t taken = count < SIMD_RANDOM_WORDS - skipped ? count : SIMD_RANDOM_WORDS - skipped;
    if (taken == SIMD_RANDOM_WORDS) {
      PDRT_MATH_UNROLL
      for (int i = 0; i < SIMD_RANDOM_VECTORS; i++) simd_store_i32(next + i * SIMD_BYTES, block[i]);
    } else {
      memcpy(next, (const int32_t *)block + skipped, taken * sizeof(int32_t));
    }
    next += taken * sizeof(int32_t);
    count -= taken;
    skipped = 0;
  }
}

#endif

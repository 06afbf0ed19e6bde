/* Copies of elements that lie a step apart. */
#include "kernel/isa/parts.h"

SIMD_FUNCTION simd_i32 reverse(simd_i32 x, size_t size) {
  simd_i32 lanes = simd_iota_i32() ^ (SIMD_LANES32 - (size == sizeof(uint64_t) ? 2 : 1));
  simd_u32 words = (simd_u32)permute(x, lanes);
  if (size <= sizeof(uint16_t)) words = words << 16 | words >> 16;
  if (size == sizeof(uint8_t)) words = (words & 0xff00ffu) << 8 | (words >> 8 & 0xff00ffu);
  return (simd_i32)words;
}

/* Elements go through a word, as many as fit, so that a dense target takes fewer stores. */
SIMD_FUNCTION void copy_sized(char *target, int64_t target_step, const char *source,
                              int64_t source_step, size_t count, size_t size) {
  const size_t lanes = SIMD_BYTES / size, together = sizeof(uint64_t) / size;
  const bool is_dense = target_step == (int64_t)size;
  for (; is_dense && source_step == -target_step && count >= lanes; count -= lanes) {
    source -= SIMD_BYTES;
    simd_store_i32(target, reverse(simd_load_i32(source + size), size));
    target += SIMD_BYTES;
  }
  const int64_t in_words = is_dense ? (int64_t)(count - count % together) : 0;
  int64_t done = 0;
#pragma GCC unroll 4
  for (; done < in_words; done += (int64_t)together) {
    uint64_t word = 0;
    PDRT_MATH_UNROLL
    for (int64_t i = 0; i < (int64_t)together; i++) {
      uint64_t element = 0;
      memcpy(&element, source + (done + i) * source_step, size);
      word |= element << 8 * size * i;
    }
    memcpy(target + done * size, &word, sizeof word);
  }
#pragma GCC unroll 4
  for (; done < (int64_t)count; done++) {
    memmove(target + done * target_step, source + done * source_step, size);
  }
}

void copy_elements(char *target, int64_t target_step, const char *source, int64_t source_step,
                   size_t count, size_t size) {
  if (target_step == (int64_t)size && source_step == (int64_t)size) {
    copy_bytes(target, source, count * size);
  } else if (size == sizeof(uint32_t)) {
    copy_sized(target, target_step, source, source_step, count, sizeof(uint32_t));
  } else if (size == sizeof(uint64_t)) {
    copy_sized(target, target_step, source, source_step, count, sizeof(uint64_t));
  } else if (size == sizeof(uint16_t)) {
    copy_sized(target, target_step, source, source_step, count, sizeof(uint16_t));
  } else {
    copy_sized(target, target_step, source, source_step, count, sizeof(uint8_t));
  }
}

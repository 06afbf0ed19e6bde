/* Bandwidth ceilings: plain loops with an operation's reads and writes and next to no arithmetic,
 * compiled for all that this machine has. Arrays are aligned to a line, and `count` is in lines. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX__
#include <immintrin.h>
#endif

#define EXPORTED __attribute__((visibility("default")))

typedef uint32_t line __attribute__((vector_size(64), may_alias));

/* `streams` asks for stores that pass the cache by. */
typedef uint32_t plain_loop(line *const *arrays, size_t count, bool streams);
EXPORTED plain_loop loop_write, loop_read, loop_update, loop_three_to_one, loop_update_three;

static inline void store(line *target, const line *value, bool streams) {
  if (!streams) {
    *target = *value;
    return;
  }
#if defined(__AVX512F__)
  _mm512_stream_si512((void *)target, (__m512i)*value);
#elif defined(__AVX__)
  for (int i = 0; i < 2; i++) {
    _mm256_stream_si256((__m256i *)target + i, ((const __m256i *)value)[i]);
  }
#else
  *target = *value;
#endif
}

/* How fast memory is written can depend on the bits, so they are those that the others write. */
uint32_t loop_write(line *const *arrays, size_t count, bool streams) {
  line *y = arrays[0];
  const line one_and_a_half = (line){0} + 0x3fc00000;
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) store(y + i, &one_and_a_half, streams);
  return 0;
}

uint32_t loop_read(line *const *arrays, size_t count, bool streams) {
  (void)streams;
  const line *x = arrays[0];
  uint32_t total = 0;
#pragma omp parallel reduction(+ : total)
  {
    line sum = {0};
#pragma omp for nowait
    for (size_t i = 0; i < count; i++) sum += x[i];
    for (size_t i = 0; i < sizeof sum / sizeof total; i++) total += sum[i];
  }
  return total;
}

uint32_t loop_update(line *const *arrays, size_t count, bool streams) {
  (void)streams;
  line *y = arrays[0], *x = arrays[1];
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) y[i] ^= x[i] & 1;
  return 0;
}

uint32_t loop_three_to_one(line *const *arrays, size_t count, bool streams) {
  line *y = arrays[0], *a = arrays[1], *b = arrays[2], *c = arrays[3];
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) {
    line mixed = a[i] ^ b[i] ^ c[i];
    store(y + i, &mixed, streams);
  }
  return 0;
}

/* Only the last bits change, so the arrays stay fit for the next contender. */
uint32_t loop_update_three(line *const *arrays, size_t count, bool streams) {
  (void)streams;
  line *w = arrays[0], *m = arrays[1], *v = arrays[2], *g = arrays[3];
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) {
    line bit = g[i] & 1;
    w[i] ^= bit;
    m[i] ^= bit;
    v[i] ^= bit;
  }
  return 0;
}

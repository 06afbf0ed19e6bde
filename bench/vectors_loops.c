/* Bandwidth ceilings: plain loops with an operation's reads and writes and next to no arithmetic,
 * compiled for all that this machine has. Arrays are aligned to a line, and `lines` long. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __AVX__
#include <immintrin.h>
#endif

#define EXPORTED __attribute__((visibility("default")))

/* No wider than a register, or compilers would keep it in memory. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
#define IN_LINE (64 / sizeof(vector))

/* Shares the lines out among the threads. */
#define FOR_EACH_VECTOR(i)                    \
  for (size_t line = 0; line < lines; line++) \
    for (size_t part = 0, (i) = line * IN_LINE; part < IN_LINE; part++, (i)++)

/* `streams` asks for stores that pass the cache by. */
typedef uint32_t plain_loop(vector *const *arrays, size_t lines, bool streams);
EXPORTED plain_loop loop_write, loop_read, loop_update, loop_three_to_one, loop_update_three;

static inline void store(vector *target, vector value, bool streams) {
  if (!streams) {
    *target = value;
    return;
  }
#if defined(__AVX512F__)
  _mm512_stream_si512((void *)target, (__m512i)value);
#elif defined(__AVX__)
  _mm256_stream_si256((__m256i *)target, (__m256i)value);
#else
  *target = value;
#endif
}

/* How fast memory is written can depend on the bits, so they are those that the others write. */
uint32_t loop_write(vector *const *arrays, size_t lines, bool streams) {
  vector *y = arrays[0];
#pragma omp parallel for
  FOR_EACH_VECTOR(i) store(y + i, (vector){0} + 0x3fc00000, streams);
  return 0;
}

uint32_t loop_read(vector *const *arrays, size_t lines, bool streams) {
  (void)streams;
  const vector *x = arrays[0];
  uint32_t total = 0;
#pragma omp parallel reduction(+ : total)
  {
    vector sum = {0};
#pragma omp for nowait
    FOR_EACH_VECTOR(i) sum += x[i];
    for (size_t i = 0; i < sizeof sum / sizeof total; i++) total += sum[i];
  }
  return total;
}

uint32_t loop_update(vector *const *arrays, size_t lines, bool streams) {
  (void)streams;
  vector *y = arrays[0], *x = arrays[1];
#pragma omp parallel for
  FOR_EACH_VECTOR(i) y[i] ^= x[i] & 1;
  return 0;
}

uint32_t loop_three_to_one(vector *const *arrays, size_t lines, bool streams) {
  vector *y = arrays[0], *a = arrays[1], *b = arrays[2], *c = arrays[3];
#pragma omp parallel for
  FOR_EACH_VECTOR(i) store(y + i, a[i] ^ b[i] ^ c[i], streams);
  return 0;
}

/* Only the last bits change, so the arrays stay fit for the next contender. */
uint32_t loop_update_three(vector *const *arrays, size_t lines, bool streams) {
  (void)streams;
  vector *w = arrays[0], *m = arrays[1], *v = arrays[2], *g = arrays[3];
#pragma omp parallel for
  FOR_EACH_VECTOR(i) {
    vector bit = g[i] & 1;
    w[i] ^= bit;
    m[i] ^= bit;
    v[i] ^= bit;
  }
  return 0;
}

/* Random numbers, by Philox4x32-10. A seed gives the same numbers on every backend and thread
 * count. */
#ifndef PDRT_RANDOM_H
#define PDRT_RANDOM_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

/* A plain value: copy it to save it, and assign it to restore it. Not thread-safe. */
typedef struct pdrt_generator {
  uint64_t seed;
  uint64_t offset; /* the next counter; each gives four 32-bit words */
} pdrt_generator;

typedef enum pdrt_distribution_kind {
  PDRT_UNIFORM,
  PDRT_NORMAL,
  PDRT_INTEGERS
} pdrt_distribution_kind;

/* Made by one of the three functions below. */
typedef struct pdrt_distribution {
  pdrt_distribution_kind kind;
  double first, second;
  int64_t classes;
} pdrt_distribution;

/* For float vectors. The numbers are in [low, high), also after rounding to the vector's type. */
static inline pdrt_distribution pdrt_uniform(double low, double high) {
  pdrt_distribution distribution = {PDRT_UNIFORM, low, high, 0};
  return distribution;
}

/* For float vectors. The numbers are finite: parameters that could overflow the type are refused.
 */
static inline pdrt_distribution pdrt_normal(double mean, double deviation) {
  pdrt_distribution distribution = {PDRT_NORMAL, mean, deviation, 0};
  return distribution;
}

/* For integer and bool vectors. The numbers are in [0, classes). */
static inline pdrt_distribution pdrt_integers(int64_t classes) {
  pdrt_distribution distribution = {PDRT_INTEGERS, 0, 0, classes};
  return distribution;
}

/* Fills the vector, and moves the generator past the counters that this used. An element takes two
 * words for f64 and for integers, and one otherwise. */
PDRT_API pdrt_status pdrt_vector_random(pdrt_vector *vector, pdrt_generator *generator,
                                        pdrt_distribution distribution, pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif

/* How a vector's magnitudes are spread over the powers of two. */
#ifndef PDRT_HISTOGRAM_H
#define PDRT_HISTOGRAM_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_HISTOGRAM_LOWEST_EXPONENT (-1022)
#define PDRT_HISTOGRAM_BINS 2046

typedef struct pdrt_histogram {
  uint64_t zeros;
  uint64_t subnormals; /* in the vector's own type */
  uint64_t infinities;
  uint64_t nans;
  uint64_t normals;     /* all the others, which the bins count */
  double mean_exponent; /* of those, or 0 if there are none */
  /* Bin i counts magnitudes in [2^e, 2^(e+1)), where e = PDRT_HISTOGRAM_LOWEST_EXPONENT + i. */
  uint64_t positive[PDRT_HISTOGRAM_BINS];
  uint64_t negative[PDRT_HISTOGRAM_BINS];
} pdrt_histogram;

/* Counts on `stream`, and waits for the result. */
PDRT_API pdrt_status pdrt_vector_histogram(pdrt_vector *vector, pdrt_stream *stream,
                                           pdrt_histogram *out_histogram);

/* Writes the counts and each used bin's share of the normal numbers, a line each. */
PDRT_API pdrt_status pdrt_histogram_format(const pdrt_histogram *histogram, char *text,
                                           size_t capacity, size_t *out_length);

PDRT_END_DECLARATIONS

#endif

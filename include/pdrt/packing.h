/* Offset packing: gives buffers with known lifetimes their places in one arena. Needs no device. */
#ifndef PDRT_PACKING_H
#define PDRT_PACKING_H

#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

/* The most buffers and gaps, together, in one problem. */
#define PDRT_PACKING_MAX_COUNT ((size_t)1 << 28)
/* The most that all sizes and alignments, and the highest pinned offset, may add up to. */
#define PDRT_PACKING_MAX_BYTES ((uint64_t)1 << 62)
/* An index that names nothing. */
#define PDRT_NO_INDEX SIZE_MAX

/* During [lower, upper) a buffer uses only its bytes [keep_from, keep_to); none if they are equal.
 */
typedef struct pdrt_packing_gap {
  int64_t lower, upper;
  uint64_t keep_from, keep_to;
} pdrt_packing_gap;

/* Live during [lower, upper), in any unit of time. */
typedef struct pdrt_packing_buffer {
  int64_t lower, upper;
  uint64_t size;
  uint64_t alignment; /* any number that the offset must be a multiple of; 0 means 1 */
  bool pinned;        /* it must lie at `offset` */
  uint64_t offset;
  size_t gap_count;
  const pdrt_packing_gap *gaps; /* inside the lifetime, in order of time, not overlapping */
} pdrt_packing_buffer;

typedef enum pdrt_packing_outcome {
  PDRT_PACKING_OPTIMAL,    /* within the capacity, and no plan is lower */
  PDRT_PACKING_FITS,       /* within the capacity; a lower plan may exist */
  PDRT_PACKING_IMPOSSIBLE, /* proved: no plan is within the capacity */
  PDRT_PACKING_NONE_FOUND  /* the search ended with neither a plan within it nor a proof */
} pdrt_packing_outcome;

/* "optimal", "fits", "impossible" or "none found". */
PDRT_API const char *pdrt_packing_outcome_name(pdrt_packing_outcome outcome);

typedef struct pdrt_packing_result {
  size_t struct_size;
  pdrt_packing_outcome outcome;
  uint64_t height;      /* the largest offset + size of the best plan, even above the capacity */
  uint64_t lower_bound; /* no plan is lower; at least `peak_bytes` */
  uint64_t peak_bytes;  /* the most bytes in use at once */
  int64_t peak_time;    /* the first moment at which they are */
  uint64_t steps;       /* the effort spent */
  /* Two pinned buffers that overlap, or PDRT_NO_INDEX. If there are, no plan exists at any
   * capacity: the outcome is impossible, the height is 0 and no offsets are written. */
  size_t clash[2];
} pdrt_packing_result;

#define PDRT_PACKING_UNLIMITED UINT64_MAX

typedef struct pdrt_packing_options {
  size_t struct_size;
  /* The search stops at the first plan this low. 0: no capacity, and the plan is minimised. */
  uint64_t capacity;
  bool minimize; /* go on lowering a plan that is within the capacity */
  /* Limits the search that follows the greedy passes, in steps of roughly a nanosecond. The default
   * grows in line with the input and keeps the whole call near-linear; 1 skips the search. Hard
   * inputs want 10^9 or PDRT_PACKING_UNLIMITED. */
  uint64_t effort;
  /* Called in the caller's thread after each greedy pass, and then every few milliseconds.
   * Returning false ends the work with the best plan so far. */
  bool (*progress)(void *user, const pdrt_packing_result *so_far);
  void *user;
} pdrt_packing_options;

/* Writes `count` offsets: the best plan found, which has passed pdrt_packing_check. That nothing
 * fits is an outcome, not a failure. The same arguments give the same plan on every machine, unless
 * `progress` stops it. */
PDRT_API pdrt_status pdrt_packing_solve(const pdrt_packing_buffer *buffers, size_t count,
                                        const pdrt_packing_options *options, uint64_t *out_offsets,
                                        pdrt_packing_result *out_result);

/* Checks a plan from any source in n log n time, apart from the code that makes plans. Fails with
 * PDRT_OUT_OF_RANGE, naming the buffers, if two overlap or one misses its alignment, its pinned
 * offset or the capacity (0 for none). */
PDRT_API pdrt_status pdrt_packing_check(const pdrt_packing_buffer *buffers, size_t count,
                                        const uint64_t *offsets, uint64_t capacity);

/* Fails, with the cause, for a buffer that the two functions above would refuse. */
PDRT_API pdrt_status pdrt_packing_buffer_validate(const pdrt_packing_buffer *buffer);

/* During [lower, upper) a buffer uses its bytes [from, to). */
typedef struct pdrt_packing_extent {
  int64_t lower, upper;
  uint64_t from, to;
} pdrt_packing_extent;

/* Steps through the rectangles that a valid buffer occupies, in order of time and leaving out empty
 * ones. Start with `*cursor` at 0; returns false after the last. */
PDRT_API bool pdrt_packing_buffer_next_extent(const pdrt_packing_buffer *buffer, size_t *cursor,
                                              pdrt_packing_extent *out_extent);

PDRT_END_DECLARATIONS

#endif

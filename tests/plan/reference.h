/* Seeded packing problems, and answers to them by methods too plain to be wrong. */
#ifndef PDRT_TESTS_PLAN_REFERENCE_H
#define PDRT_TESTS_PLAN_REFERENCE_H

#include <pdrt/packing.h>

enum { MAX_BUFFERS = 400, MAX_GAPS = 2 };
enum { WITH_ALIGNMENT = 1, WITH_PINS = 2, WITH_GAPS = 4, WITH_WINDOWS = 8, FEATURE_SETS = 16 };

typedef struct problem {
  size_t count;
  int64_t duration; /* all times lie from 0 to this */
  pdrt_packing_buffer buffers[MAX_BUFFERS];
  pdrt_packing_gap gaps[MAX_BUFFERS][MAX_GAPS];
} problem;

void make_random_problem(uint64_t *seed, size_t count, int64_t duration, uint64_t largest,
                         unsigned features, problem *out_problem);

/* Cuts a rectangle of `height` into `count` buffers, so that a plan of exactly that height exists.
 */
void make_tiling(uint64_t *seed, size_t count, uint64_t height, problem *out_problem);

/* Compares every pair of buffers at every moment, and looks at alignments and pins. */
bool plan_is_valid(const problem *given, const uint64_t *offsets);

uint64_t plan_height(const problem *given, const uint64_t *offsets);

uint64_t bytes_in_use(const pdrt_packing_buffer *buffer, int64_t time);
uint64_t peak_of(const problem *given);

/* Tries every offset of every buffer. */
bool fits_by_brute_force(const problem *given, uint64_t capacity);

#endif

/* The host's monotonic clock. */
#ifndef PDRT_BASE_CLOCK_H
#define PDRT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define PDRT_NANOSECONDS_PER_MILLISECOND 1e6

static inline int64_t pdrt_clock_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif

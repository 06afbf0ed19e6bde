#ifndef PDRT_CPU_CLOCK_H
#define PDRT_CPU_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t pdrt_cpu_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif

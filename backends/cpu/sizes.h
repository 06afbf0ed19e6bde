#ifndef PDRT_CPU_SIZES_H
#define PDRT_CPU_SIZES_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline size_t divide_up(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

#endif

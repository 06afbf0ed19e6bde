#include "combine.h"

#include <pdrt/float_mode.h>
#include <pdrt/kernel_math.h>
#include <string.h>

enum { BLOCK = 512 };

/* Elements widened to f64 or to i64, few enough to stay in the cache. */
typedef union block {
  double reals[BLOCK];
  int64_t integers[BLOCK];
} block;

static void widen(pdrt_type type, const void *from, size_t count, block *restrict to) {
  const float *floats = from;
  const uint16_t *halves = from;
  const int32_t *words = from;
  const uint8_t *bytes = from;
  switch (type) {
    case PDRT_F32:
      for (size_t i = 0; i < count; i++) to->reals[i] = floats[i];
      break;
    case PDRT_F16:
      for (size_t i = 0; i < count; i++) to->reals[i] = pdrt_math_f32_from_f16(halves[i]);
      break;
    case PDRT_BF16:
      for (size_t i = 0; i < count; i++) to->reals[i] = pdrt_math_f32_from_bf16(halves[i]);
      break;
    case PDRT_I32:
      for (size_t i = 0; i < count; i++) to->integers[i] = words[i];
      break;
    case PDRT_U8:
    case PDRT_BOOL:
      for (size_t i = 0; i < count; i++) to->integers[i] = bytes[i];
      break;
    default:
      memcpy(to, from, count * pdrt_type_size(type));
  }
}

static void narrow(pdrt_type type, const block *restrict from, size_t count, void *to) {
  float *floats = to;
  uint16_t *halves = to;
  uint32_t *words = to;
  uint8_t *bytes = to;
  switch (type) {
    case PDRT_F32:
      for (size_t i = 0; i < count; i++) floats[i] = (float)from->reals[i];
      break;
    case PDRT_F16:
      for (size_t i = 0; i < count; i++) {
        halves[i] = pdrt_math_f16_from_f32(pdrt_math_round_f16_f64(from->reals[i]));
      }
      break;
    case PDRT_BF16:
      for (size_t i = 0; i < count; i++) {
        halves[i] = pdrt_math_bf16_from_f32(pdrt_math_round_bf16_f64(from->reals[i]));
      }
      break;
    case PDRT_I32:
      for (size_t i = 0; i < count; i++) words[i] = (uint32_t)from->integers[i];
      break;
    case PDRT_U8:
      for (size_t i = 0; i < count; i++) bytes[i] = (uint8_t)from->integers[i];
      break;
    case PDRT_BOOL:
      for (size_t i = 0; i < count; i++) bytes[i] = from->integers[i] != 0;
      break;
    default:
      memcpy(to, from, count * pdrt_type_size(type));
  }
}

static void fold_reals(pdrt_mpi_reduction reduction, double *restrict total, const double *next,
                       size_t count) {
  if (reduction == PDRT_MPI_SUM) {
    for (size_t i = 0; i < count; i++) total[i] += next[i];
  } else {
    for (size_t i = 0; i < count; i++) total[i] = pdrt_math_maximum_f64(total[i], next[i]);
  }
}

static void fold_integers(pdrt_mpi_reduction reduction, int64_t *restrict total,
                          const int64_t *next, size_t count) {
  if (reduction == PDRT_MPI_SUM) {
    for (size_t i = 0; i < count; i++) total[i] = (int64_t)((uint64_t)total[i] + (uint64_t)next[i]);
  } else {
    for (size_t i = 0; i < count; i++) total[i] = pdrt_math_maximum_i64(total[i], next[i]);
  }
}

void pdrt_mpi_combine(pdrt_mpi_reduction reduction, pdrt_type type, const void *rows,
                      size_t row_count, size_t count, void *result) {
  size_t element_bytes = pdrt_type_size(type);
  block total = {0}, next = {0};
  pdrt_float_mode host_mode = pdrt_float_mode_enter();
  for (size_t start = 0; start < count; start += BLOCK) {
    size_t length = count - start < BLOCK ? count - start : BLOCK;
    const char *column = (const char *)rows + start * element_bytes;
    widen(type, column, length, &total);
    for (size_t row = 1; row < row_count; row++) {
      widen(type, column + row * count * element_bytes, length, &next);
      if (pdrt_type_is_float(type)) {
        fold_reals(reduction, total.reals, next.reals, length);
      } else {
        fold_integers(reduction, total.integers, next.integers, length);
      }
    }
    narrow(type, &total, length, (char *)result + start * element_bytes);
  }
  pdrt_float_mode_leave(host_mode);
}

/* The stage that finds a value in each row. */
#include "kernel/isa/parts.h"

/* What is looked for, in every lane. */
typedef struct wanted {
  simd_i32 bits;
  bool is_nan;
  size_t size;
} wanted;

/* A bit for each lane that matches. */
SIMD_FUNCTION uint64_t match(wanted what, simd_i32 x) {
  if (what.size == sizeof(uint32_t)) {
    return simd_bits_mask32(what.is_nan ? simd_not_equal_f32((simd_f32)x, (simd_f32)x)
                                        : simd_equal_i32(x, what.bits));
  }
  return simd_bits_mask64(what.is_nan ? simd_not_equal_f64((simd_f64)x, (simd_f64)x)
                                      : simd_equal_i64((simd_i64)x, (simd_i64)what.bits));
}

/* The first match, or a number from `count` on. A short row takes no branch on its values. */
SIMD_FUNCTION size_t find_in_row(wanted what, const char *values, size_t count) {
  enum { TOGETHER = 4 };
  const size_t lanes = SIMD_BYTES / what.size;
  size_t done = 0;
  for (; done + TOGETHER * lanes <= count; done += TOGETHER * lanes) {
    uint64_t found = 0;
    PDRT_MATH_UNROLL
    for (size_t i = 0; i < TOGETHER; i++) {
      found |= match(what, simd_load_i32(values + done * what.size + i * SIMD_BYTES)) << i * lanes;
    }
    if (found) return done + (size_t)__builtin_ctzll(found);
  }
  uint64_t found = UINT64_C(1) << (count - done);
  for (size_t i = done; i < count; i += lanes) {
    simd_u32 some = simd_load_bytes(values + i * what.size, smaller(lanes, count - i) * what.size);
    found |= match(what, (simd_i32)some) << (i - done);
  }
  return done + (size_t)__builtin_ctzll(found);
}

SIMD_FUNCTION void find_sized(const plan_stage *stage, kernel_worker *worker, size_t size) {
  const grid_area tile = worker->tile;
  const plan_index *sought = &stage->index;
  const bool by_row = sought->level == PDRT_IR_PER_ROW, is_float = pdrt_type_is_float(sought->type);
  const char *values = worker->streams[stage->source];
  const char *address = worker_index_start(worker, sought);
  int64_t *columns = (int64_t *)worker_row_element(worker, stage->stream);
  if (tile.column && columns[0] != INT64_MAX) return;
  for (size_t row = 0; row < tile.rows; row++, values += tile.columns * size) {
    simd_i32 bits = load_spread(address + by_row * row * size, size);
    const wanted nan = {bits, true, size}, number = {bits, false, size};
    size_t found = is_float && match(nan, bits) ? find_in_row(nan, values, tile.columns)
                                                : find_in_row(number, values, tile.columns);
    columns[row] = found < tile.columns ? (int64_t)(tile.column + found) : INT64_MAX;
  }
}

void PART(find)(const plan_stage *stage, kernel_worker *worker) {
  if (pdrt_type_size(stage->index.type) == sizeof(uint32_t)) {
    find_sized(stage, worker, sizeof(uint32_t));
  } else {
    find_sized(stage, worker, sizeof(uint64_t));
  }
}

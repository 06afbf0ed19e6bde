/* The stages that reach an operand through an index. */
#include "kernel/isa/parts.h"

/* A tile's indices: one for each element or each row, or one for all where `step` is 0. */
typedef struct index_list {
  const char *first;
  size_t step;
  bool is_wide;
  bool by_element;
} index_list;

static index_list indices_of(const plan_stage *stage, const kernel_worker *worker) {
  const plan_index *index = &stage->index;
  index_list list = {.first = worker->streams[index->place.stream] + index->place.offset,
                     .is_wide = index->type == PDRT_I64,
                     .by_element = index->level == PDRT_IR_PER_ELEMENT};
  if (index->level == PDRT_IR_PER_ROW) list.first = worker_row_element(worker, index->place.stream);
  if (index->level != PDRT_IR_PER_LAUNCH) list.step = pdrt_type_size(index->type);
  return list;
}

/* A negative index comes out larger than any height. */
SIMD_FUNCTION uint64_t read_index(const char *address, bool is_wide) {
  int32_t narrow;
  int64_t wide;
  if (!is_wide) {
    memcpy(&narrow, address, sizeof narrow);
    return (uint64_t)(int64_t)narrow;
  }
  memcpy(&wide, address, sizeof wide);
  return (uint64_t)wide;
}

static uint64_t height_of(const pdrt_ir_operand *operand) {
  return smaller_of(operand->height, (uint64_t)INT64_MAX + 1);
}

/* `number` counts the tile's indices. */
__attribute__((noinline, cold)) static void report(kernel_worker *worker, bool by_element,
                                                   size_t number) {
  const grid_area *tile = &worker->tile;
  uint64_t position = tile->row + number;
  if (by_element) {
    position = (tile->row + number / tile->columns) * worker->launch->columns + tile->column +
               number % tile->columns;
  }
  worker->fault = smaller_of(worker->fault, position);
}

/* ---- Gathers and scatters ---- */

typedef struct indexed_move {
  kernel_worker *worker;
  const pdrt_ir_operand *operand;
  index_list indices;
  char *stream;
} indexed_move;

/* Moves `count` elements, one for each index from number `first` on. */
SIMD_FUNCTION void move_run(const indexed_move *move, size_t first, size_t count,
                            int64_t column_stride, size_t size, bool is_wide, bool gathers) {
  pdrt_ir_operand operand = *move->operand;
  uint64_t height = height_of(&operand);
  size_t index_step = move->indices.step;
  const char *index = move->indices.first + first * index_step;
  char *stream = move->stream;
  uint64_t offset = move->worker->tile.column * operand.column_stride;
  for (size_t i = first; i < first + count; i++, index += index_step, offset += column_stride) {
    uint64_t row = read_index(index, is_wide);
    if (__builtin_expect(row >= height, 0)) {
      report(move->worker, move->indices.by_element, i);
      if (gathers) memset(stream + i * size, 0, size);
      continue;
    }
    char *element = (char *)operand.address + (int64_t)((row * operand.row_stride + offset) * size);
    memcpy(gathers ? stream + i * size : element, gathers ? element : stream + i * size, size);
  }
}

SIMD_FUNCTION void move_sized(const indexed_move *move, size_t size, bool gathers) {
  const grid_area *tile = &move->worker->tile;
  int64_t column_stride = tile->columns == 1 ? 0 : move->operand->column_stride;
  size_t count = tile->rows * tile->columns;
  size_t run = column_stride ? tile->columns : count;
  for (size_t first = 0; first < count; first += run) {
    if (move->indices.is_wide) {
      move_run(move, first, run, column_stride, size, true, gathers);
    } else {
      move_run(move, first, run, column_stride, size, false, gathers);
    }
  }
}

/* For an index to each element. */
SIMD_FUNCTION void move_elements(const indexed_move *move, size_t size, bool gathers) {
  if (size == sizeof(uint32_t)) {
    move_sized(move, sizeof(uint32_t), gathers);
  } else if (size == sizeof(uint64_t)) {
    move_sized(move, sizeof(uint64_t), gathers);
  } else if (size == sizeof(uint16_t)) {
    move_sized(move, sizeof(uint16_t), gathers);
  } else {
    move_sized(move, sizeof(uint8_t), gathers);
  }
}

/* Where a row of the tile is in the operand, or NULL after reporting its index. */
static char *find_row(const indexed_move *move, size_t row, size_t size) {
  const index_list *indices = &move->indices;
  uint64_t index = read_index(indices->first + row * indices->step, indices->is_wide);
  if (index < height_of(move->operand)) {
    return operand_element(move->operand, size, index, move->worker->tile.column);
  }
  report(move->worker, false, row);
  return NULL;
}

static void move_rows(const indexed_move *move, size_t size, bool gathers) {
  const grid_area *tile = &move->worker->tile;
  int64_t step = (int64_t)(move->operand->column_stride * size);
  for (size_t row = 0; row < tile->rows; row++) {
    char *in_operand = find_row(move, row, size);
    char *in_stream = move->stream + row * tile->columns * size;
    if (!in_operand) {
      if (gathers) memset(in_stream, 0, tile->columns * size);
    } else if (gathers) {
      copy_elements(in_stream, (int64_t)size, in_operand, step, tile->columns, size);
    } else {
      copy_elements(in_operand, step, in_stream, (int64_t)size, tile->columns, size);
    }
  }
}

void PART(gather)(const plan_stage *stage, kernel_worker *worker) {
  size_t size = worker_stream(worker, stage->stream)->size;
  indexed_move move = {worker, &worker->launch->operands[stage->operand], indices_of(stage, worker),
                       worker_buffer(worker, stage->stream)};
  worker->streams[stage->stream] = move.stream;
  if (move.indices.by_element || worker->tile.columns == 1) {
    move_elements(&move, size, true);
    return;
  }
  bool is_one_run = worker->tile.rows == 1 && move.operand->column_stride == 1;
  char *run = is_one_run ? find_row(&move, 0, size) : NULL;
  if (run) {
    worker->streams[stage->stream] = run;
  } else {
    move_rows(&move, size, true);
  }
}

void PART(scatter)(const plan_stage *stage, kernel_worker *worker) {
  size_t size = worker_stream(worker, stage->source)->size;
  indexed_move move = {worker, &worker->launch->operands[stage->operand], indices_of(stage, worker),
                       worker->streams[stage->source]};
  if (move.indices.by_element || worker->tile.columns == 1) {
    move_elements(&move, size, false);
  } else {
    move_rows(&move, size, false);
  }
}

/* ---- Tallies ---- */

/* Whether every index is under `height`, which is less than 2^31. */
static bool all_narrow_fit(const int32_t *indices, size_t count, uint32_t height) {
  simd_u32 wrong = {0};
  size_t done = 0;
  for (; done + SIMD_LANES32 <= count; done += SIMD_LANES32) {
    simd_u32 index = (simd_u32)simd_load_i32(indices + done);
    wrong |= index | (height - 1 - index);
  }
  simd_u32 index = (simd_u32)simd_load_part_i32(indices + done, count - done);
  wrong |= index | (height - 1 - index);
  return !simd_any_mask32(simd_less_i32((simd_i32)wrong, (simd_i32){0}));
}

static void tally_checked(kernel_worker *worker, const pdrt_ir_operand *operand, tally_bins *tally,
                          index_list indices) {
  size_t count = indices.by_element ? worker_positions(worker) : worker->tile.rows;
  uint32_t weight = indices.by_element ? 1 : (uint32_t)worker->tile.columns;
  uint64_t height = height_of(operand);
  uint32_t *bins = tally->in_use ? tally->bins : NULL;
  for (size_t i = 0; i < count; i++) {
    uint64_t index = read_index(indices.first + i * indices.step, indices.is_wide);
    if (index >= height) {
      report(worker, indices.by_element, i);
    } else if (bins) {
      bins[index] += weight;
    } else {
      *(uint64_t *)operand_element(operand, sizeof(uint64_t), index, 0) += weight;
    }
  }
}

void PART(tally)(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  tally_bins *tally = (tally_bins *)(worker->workspace + stage->state);
  index_list indices = indices_of(stage, worker);
  const int32_t *narrow = (const int32_t *)indices.first;
  size_t count = worker_positions(worker);
  if (tally->pending + count > UINT32_MAX) pdrt_cpu_tally_flush(stage, worker);
  tally->pending += count;

  if (!tally->in_use || !indices.by_element || indices.is_wide ||
      !all_narrow_fit(narrow, count, (uint32_t)operand->height)) {
    tally_checked(worker, operand, tally, indices);
    return;
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < count; i++) tally->bins[narrow[i]]++;
}

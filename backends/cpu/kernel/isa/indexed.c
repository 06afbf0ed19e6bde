/* The stages that reach an operand through an index. */
#include "kernel/isa/parts.h"

#define LONG_COLUMN_BYTES ((uint64_t)16 << 20)
#define NEAR_BYTES ((uint64_t)512 << 10) /* an operand under this is in a near cache already */
#define PREFETCH_INDICES 128
#define PREFETCH_ROWS 4
#define PREFETCH_ROW_BYTES 1024

/* A tile's indices: one for each element or each row, or one for all where `step` is 0. */
typedef struct index_list {
  const char *first;
  size_t step;
  uint64_t largest;
  bool is_wide;
  bool by_element;
} index_list;

static index_list indices_of(const plan_stage *stage, const kernel_worker *worker) {
  const plan_index *index = &stage->index;
  index_list list = {.first = worker_index_start(worker, index),
                     .largest = index->largest,
                     .is_wide = index->type == PDRT_I64,
                     .by_element = index->level == PDRT_IR_PER_ELEMENT};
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
  return smaller(operand->height, (uint64_t)INT64_MAX + 1);
}

/* Whether `count` consecutive indices are all good: neither an index nor its distance to the
 * last row is negative. */
SIMD_FUNCTION bool all_fit_typed(const char *indices, size_t count, uint64_t height, bool is_wide) {
  size_t bytes = count * (is_wide ? sizeof(int64_t) : sizeof(int32_t));
  uint64_t last = smaller(height - 1, is_wide ? INT64_MAX : INT32_MAX);
  simd_u32 signs = {0};
  for (size_t done = 0; done < bytes; done += SIMD_BYTES) {
    simd_u32 index = bytes - done >= SIMD_BYTES ? (simd_u32)simd_load_i32(indices + done)
                                                : simd_load_bytes(indices + done, bytes - done);
    signs |= index | (is_wide ? (simd_u32)(last - (simd_u64)index) : (uint32_t)last - index);
  }
  if (is_wide) return !simd_any_mask64(simd_less_i64((simd_i64)signs, (simd_i64){0}));
  return !simd_any_mask32(simd_less_i32((simd_i32)signs, (simd_i32){0}));
}

static bool all_fit(index_list indices, size_t count, uint64_t height) {
  if (!height || !indices.step) return false;
  if (indices.largest < smaller(height, INT64_MAX)) return true;
  return indices.is_wide ? all_fit_typed(indices.first, count, height, true)
                         : all_fit_typed(indices.first, count, height, false);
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
  worker->fault = smaller(worker->fault, position);
}

/* ---- Gathers and scatters ---- */

typedef struct indexed_move {
  kernel_worker *worker;
  const pdrt_ir_operand *operand;
  index_list indices;
  char *stream;
} indexed_move;

SIMD_FUNCTION void move_element(char *in_stream, char *in_operand, size_t size, bool gathers) {
  memcpy(gathers ? in_stream : in_operand, gathers ? in_operand : in_stream, size);
}

/* A scatter leaves out many elements by bad indices, so those take no branch: they read a zero, or
 * write to nowhere. */
SIMD_FUNCTION char *unless_bad(char *address, bool is_bad, uint64_t *nowhere) {
  uintptr_t own = (uintptr_t)address;
  return (char *)(own ^ ((own ^ (uintptr_t)nowhere) & -(uintptr_t)is_bad));
}

/* For any layout. */
SIMD_FUNCTION void move_strided(const indexed_move *move, size_t size, bool gathers) {
  const grid_area tile = move->worker->tile;
  const index_list indices = move->indices;
  const pdrt_ir_operand operand = *move->operand;
  uint64_t nowhere = 0;
  for (size_t row = 0, i = 0; row < tile.rows; row++) {
    for (uint64_t column = tile.column; column < tile.column + tile.columns; column++, i++) {
      uint64_t index = read_index(indices.first + i * indices.step, indices.is_wide);
      bool is_bad = index >= height_of(&operand);
      char *own = operand_element(&operand, size, index & ((uint64_t)is_bad - 1), column);
      move_element(move->stream + i * size, unless_bad(own, is_bad, &nowhere), size, gathers);
    }
  }
}

typedef struct dense_column {
  char *first;
  uint64_t height;
  size_t size;
  bool is_wide, all_good; /* of the indices */
  uint64_t *nowhere;
} dense_column;

SIMD_FUNCTION char *element_at(const dense_column *column, const char *index_address) {
  uint64_t index = read_index(index_address, column->is_wide);
  char *address = (char *)((uintptr_t)column->first + index * column->size);
  return column->all_good ? address : unless_bad(address, index >= column->height, column->nowhere);
}

/* For one dense column. Elements are asked for early if that is long, since more prefetches than
 * loads can be under way at once. */
SIMD_FUNCTION void move_in_column(const indexed_move *move, size_t size, bool is_wide,
                                  bool all_good, bool gathers) {
  const size_t index_size = is_wide ? sizeof(int64_t) : sizeof(int32_t);
  const char *indices = move->indices.first;
  char *stream = move->stream;
  uint64_t nowhere = 0;
  const dense_column where = {operand_element(move->operand, size, 0, move->worker->tile.column),
                              height_of(move->operand),
                              size,
                              is_wide,
                              all_good,
                              &nowhere};
  const size_t count = worker_positions(move->worker);
  const size_t prefetched =
      where.height * size >= LONG_COLUMN_BYTES ? count - smaller(count, PREFETCH_INDICES) : 0;
  size_t i = 0;
  for (; i < prefetched; i++) {
    const char *later = indices + (i + PREFETCH_INDICES) * index_size;
    __builtin_prefetch(element_at(&where, later));
    move_element(stream + i * size, element_at(&where, indices + i * index_size), size, gathers);
  }
#pragma GCC unroll 4
  for (; i < count; i++) {
    move_element(stream + i * size, element_at(&where, indices + i * index_size), size, gathers);
  }
}

static void report_first_bad(const indexed_move *move) {
  const index_list *indices = &move->indices;
  for (size_t i = 0; move->worker->launch->fault && i < worker_positions(move->worker); i++) {
    if (read_index(indices->first + i * indices->step, indices->is_wide) >=
        height_of(move->operand)) {
      report(move->worker, indices->by_element, i);
      return;
    }
  }
}

SIMD_FUNCTION void move_sized(const indexed_move *move, size_t size, bool gathers) {
  const pdrt_ir_operand *operand = move->operand;
  bool is_one_column = move->worker->tile.columns == 1 || operand->column_stride == 0;
  bool all_good = all_fit(move->indices, worker_positions(move->worker), operand->height);
  bool is_wide = move->indices.is_wide;
  if (!all_good) report_first_bad(move);
  if (!is_one_column || operand->row_stride != 1 || !move->indices.step || !(all_good || is_wide)) {
    move_strided(move, size, gathers);
  } else if (!all_good) {
    move_in_column(move, size, true, false, gathers);
  } else if (is_wide) {
    move_in_column(move, size, true, true, gathers);
  } else {
    move_in_column(move, size, false, true, gathers);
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

SIMD_FUNCTION bool is_far(const indexed_move *move, size_t size) {
  return move->operand->height * move->worker->launch->columns * size >= NEAR_BYTES;
}

/* Asks for the start of a row a little further on in the group. The processor follows from there.
 */
SIMD_FUNCTION void prefetch_row(const indexed_move *move, size_t row, size_t size) {
  const kernel_worker *worker = move->worker;
  const index_list *indices = &move->indices;
  row += PREFETCH_ROWS;
  if (worker->tile.row + row >= worker->group_end || !is_far(move, size)) return;
  uint64_t index = read_index(indices->first + row * indices->step, indices->is_wide);
  if (index >= height_of(move->operand)) return;
  const char *start = operand_element(move->operand, size, index, worker->tile.column);
  size_t bytes = smaller(worker->tile.columns * size, PREFETCH_ROW_BYTES);
  for (size_t done = 0; done < bytes; done += CACHE_LINE) __builtin_prefetch(start + done);
  __builtin_prefetch(start + bytes - 1);
}

SIMD_FUNCTION void move_rows(const indexed_move *move, size_t size, bool gathers) {
  const grid_area tile = move->worker->tile;
  const index_list indices = move->indices;
  const pdrt_ir_operand operand = *move->operand;
  const size_t bytes = tile.columns * size;
  const int64_t step = (int64_t)(operand.column_stride * size);
  const bool prefetches = bytes > CACHE_LINE && is_far(move, size);
  char *stream = move->stream;
  size_t first_bad = tile.rows;
  for (size_t row = 0; row < tile.rows; row++, stream += bytes) {
    if (prefetches) prefetch_row(move, row, size);
    uint64_t index = read_index(indices.first + row * indices.step, indices.is_wide);
    if (index >= height_of(&operand)) {
      if (gathers) memset(stream, 0, bytes);
      first_bad = smaller(first_bad, row);
      continue;
    }
    char *own = operand_element(&operand, size, index, tile.column);
    if (operand.column_stride == 1) {
      copy_bytes(gathers ? stream : own, gathers ? own : stream, bytes);
    } else if (gathers) {
      copy_elements(stream, (int64_t)size, own, step, tile.columns, size);
    } else {
      copy_elements(own, step, stream, (int64_t)size, tile.columns, size);
    }
  }
  if (first_bad < tile.rows) report(move->worker, false, first_bad);
}

/* The indices may be in the output, since each is read before its own element is written. */
static char *gather_target(const plan_stage *stage, const kernel_worker *worker, size_t size) {
  if (stage->index.only_store >= 0) {
    const pdrt_ir_operand *output = &worker->launch->operands[stage->index.only_store];
    if (is_packed(output, &worker->tile)) return tile_start(output, &worker->tile, size);
  }
  return worker_buffer(worker, stage->stream);
}

void PART(gather)(const plan_stage *stage, kernel_worker *worker) {
  size_t size = worker_stream(worker, stage->stream)->size;
  indexed_move move = {worker, &worker->launch->operands[stage->operand], indices_of(stage, worker),
                       gather_target(stage, worker, size)};
  worker->streams[stage->stream] = move.stream;
  if (move.indices.by_element || worker->tile.columns == 1) {
    move_elements(&move, size, true);
    return;
  }
  bool is_one_run = worker->tile.rows == 1 && move.operand->column_stride == 1;
  char *run = is_one_run ? find_row(&move, 0, size) : NULL;
  if (run) {
    prefetch_row(&move, 0, size);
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
      !all_fit(indices, count, operand->height)) {
    tally_checked(worker, operand, tally, indices);
    return;
  }
  size_t done = 0;
  for (size_t pitch = tally->pitch; done + TALLY_COPIES <= count; done += TALLY_COPIES) {
    PDRT_MATH_UNROLL
    for (size_t copy = 0; copy < TALLY_COPIES; copy += 2) {
      uint64_t pair;
      memcpy(&pair, narrow + done + copy, sizeof pair);
      (tally->bins + copy * pitch)[(uint32_t)pair]++;
      (tally->bins + (copy + 1) * pitch)[pair >> 32]++;
    }
  }
  for (; done < count; done++) tally->bins[narrow[done]]++;
}

/* One thread's part in a launch. */
#ifndef PDRT_CPU_KERNEL_EXECUTE_WORKER_H
#define PDRT_CPU_KERNEL_EXECUTE_WORKER_H

#include "kernel/plan.h"
#include "sizes.h"

#define WORKSPACE_ALIGNMENT 64
/* A stage may write a vector past the elements of a buffer, or the lanes of an accumulator. */
#define WORKSPACE_SLACK 64

typedef struct grid_area {
  uint64_t row, rows;
  uint64_t column, columns;
} grid_area;

struct kernel_worker {
  const kernel_plan *plan;
  const pdrt_ir_launch *launch;
  char *workspace;
  char **streams; /* followed by as many spare entries */

  grid_area tile; /* in a per-row or per-launch section, it has column 0 alone */
  uint64_t group_row, group_end;
  size_t kept_pitch; /* positions from one row to the next in a kept stream */
  /* The tile has the columns of the last one and no more rows, so what is alike in every row is
   * still in its buffer. */
  bool repeats;
  bool is_alone; /* no other thread works on the launch */
  /* For operands that do not fit the caches, how many positions ahead to prefetch; else 0. */
  size_t lookahead;
  const plan_stage *sole_prefetcher; /* or NULL for every compute stage */
  uint64_t write_only;               /* the operands worth storing past the cache, as a mask */
  machine_mode mode;
  uint64_t fault;
};

#define TALLY_COPIES 4

/* Counts that one thread has yet to add to a COUNT sink's operand. */
typedef struct tally_bins {
  uint64_t pending; /* their sum, which must not overflow a bin */
  bool in_use;      /* otherwise the thread is alone, and counts in the operand */
  /* From one copy of the bins to the next, or 0 for a single copy. With several, a run of equal
   * indices does not wait on one counter. */
  size_t pitch;
  uint32_t bins[];
} tally_bins;

static inline size_t worker_positions(const kernel_worker *worker) {
  return worker->tile.rows * worker->tile.columns;
}

static inline const plan_stream *worker_stream(const kernel_worker *worker, uint16_t stream) {
  return &worker->plan->streams[stream];
}

static inline char *worker_buffer(const kernel_worker *worker, uint16_t stream) {
  return worker->workspace + worker_stream(worker, stream)->buffer;
}

/* This tile's first element of a per-row stream. */
static inline char *worker_row_element(const kernel_worker *worker, uint16_t stream) {
  size_t row = worker->tile.row - worker->group_row;
  return worker->streams[stream] + row * worker_stream(worker, stream)->size;
}

/* This tile's first element of an index. */
static inline const char *worker_index_start(const kernel_worker *worker, const plan_index *index) {
  if (index->level == PDRT_IR_PER_ROW) return worker_row_element(worker, index->place.stream);
  return worker->streams[index->place.stream] + index->place.offset;
}

static inline char *operand_element(const pdrt_ir_operand *operand, size_t size, uint64_t row,
                                    uint64_t column) {
  uint64_t index = row * (uint64_t)operand->row_stride + column * (uint64_t)operand->column_stride;
  return (char *)operand->address + (int64_t)(index * size);
}

static inline char *tile_start(const pdrt_ir_operand *operand, const grid_area *tile, size_t size) {
  return operand_element(operand, size, tile->row, tile->column);
}

/* Whether the tile lies in the operand as it would in a stream. */
static inline bool is_packed(const pdrt_ir_operand *operand, const grid_area *tile) {
  return (operand->column_stride == 1 || tile->columns == 1) &&
         (tile->rows == 1 || operand->row_stride == (int64_t)tile->columns);
}

/* Whether an operand is one of those in `mask`, or has the same memory as one. */
static inline bool is_among(const pdrt_ir_operand *operand, const pdrt_ir_operand *operands,
                            uint64_t mask) {
  for (; mask; mask &= mask - 1) {
    if (operands[__builtin_ctzll(mask)].address == operand->address) return true;
  }
  return false;
}

void pdrt_cpu_worker_start(kernel_worker *worker, const uint64_t *constants,
                           const uint64_t *scalars);
/* Takes a group of rows, over the given columns, through every section. */
void pdrt_cpu_worker_run_group(kernel_worker *worker, grid_area group);
void pdrt_cpu_worker_finish(kernel_worker *worker);

/* Reduces the segments from `first` to `end`, over the given columns. */
void pdrt_cpu_worker_run_segments(kernel_worker *worker, uint64_t first, uint64_t end,
                                  uint64_t column, uint64_t columns);
uint64_t pdrt_cpu_segment_start(const pdrt_ir_launch *launch, uint64_t segment);

void pdrt_cpu_tally_flush(const plan_stage *stage, kernel_worker *worker);

#endif

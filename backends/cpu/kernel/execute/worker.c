#include "kernel/execute/worker.h"

#include <string.h>

/* Keeps a bin's copies from lying a multiple of a page apart, where they would share cache sets. */
#define TALLY_SKEW 80

static inline void run_tile(kernel_worker *worker, const plan_section *section, grid_area tile) {
  const plan_stage *stages = worker->plan->stages + section->first_stage;
  worker->tile = tile;
  for (uint32_t i = 0; i < section->stage_count; i++) stages[i].run(&stages[i], worker);
}

static void run_rows_in_pieces(kernel_worker *worker, const plan_section *section,
                               grid_area group) {
  uint64_t end = group.column + group.columns;
  bool group_repeats = worker->repeats;
  for (uint64_t row = group.row; row < group.row + group.rows; row++) {
    for (uint64_t column = group.column; column < end; column += worker->plan->tile) {
      uint64_t columns = smaller(worker->plan->tile, end - column);
      run_tile(worker, section, (grid_area){row, 1, column, columns});
    }
    worker->repeats = group.columns <= worker->plan->tile;
  }
  worker->repeats = group_repeats;
}

void pdrt_cpu_worker_run_group(kernel_worker *worker, grid_area group) {
  const kernel_plan *plan = worker->plan;
  worker->group_row = group.row;
  worker->group_end = group.row + group.rows;
  for (uint32_t i = 0; i < plan->section_count; i++) {
    const plan_section *section = &plan->sections[i];
    if (section->level == PDRT_IR_PER_ROW) {
      run_tile(worker, section, (grid_area){group.row, group.rows, 0, 1});
    } else if (plan->kind == PLAN_PACKED) {
      run_tile(worker, section, group);
    } else {
      run_rows_in_pieces(worker, section, group);
    }
  }
  worker->repeats = group.columns <= plan->tile;
}

static void visit_tallies(kernel_worker *worker, stage_function *visit) {
  const kernel_plan *plan = worker->plan;
  for (uint32_t i = 0; plan->bin_count && i < plan->stage_count; i++) {
    if (plan->stages[i].kind == STAGE_TALLY) visit(&plan->stages[i], worker);
  }
}

/* Bins are of use where they fit, and there is enough to count to pay for clearing them. */
static void start_tally(const plan_stage *stage, kernel_worker *worker) {
  const pdrt_ir_launch *launch = worker->launch;
  tally_bins *tally = (tally_bins *)(worker->workspace + stage->state);
  uint64_t height = launch->operands[stage->operand].height;
  tally->pending = 0;
  tally->in_use = !worker->is_alone ||
                  (height <= worker->plan->bin_count && height <= launch->rows * launch->columns);
  if (!tally->in_use) return;
  uint64_t pitch = height + TALLY_SKEW;
  bool has_copies =
      TALLY_COPIES * pitch <= smaller(worker->plan->bin_count, launch->rows * launch->columns / 8);
  tally->pitch = has_copies ? pitch : 0;
  memset(tally->bins, 0, (has_copies ? TALLY_COPIES * pitch : height) * sizeof *tally->bins);
}

void pdrt_cpu_tally_flush(const plan_stage *stage, kernel_worker *worker) {
  tally_bins *tally = (tally_bins *)(worker->workspace + stage->state);
  const pdrt_ir_operand *operand = &worker->launch->operands[stage->operand];
  for (uint64_t i = 0; tally->in_use && i < operand->height; i++) {
    uint64_t sum = 0;
    for (size_t copy = 0; copy < (tally->pitch ? TALLY_COPIES : 1); copy++) {
      sum += tally->bins[copy * tally->pitch + i];
      tally->bins[copy * tally->pitch + i] = 0;
    }
    uint64_t *count = (uint64_t *)operand_element(operand, sizeof *count, i, 0);
    if (sum) __atomic_fetch_add(count, sum, __ATOMIC_RELAXED);
  }
  tally->pending = 0;
}

void pdrt_cpu_worker_start(kernel_worker *worker, const uint64_t *constants,
                           const uint64_t *scalars) {
  const kernel_plan *plan = worker->plan;
  char **streams = (char **)worker->workspace;
  for (uint32_t i = 0; i < plan->stream_count; i++) streams[i] = worker_buffer(worker, i);
  streams[STREAM_CONSTANTS] = (char *)constants;
  streams[STREAM_SCALARS] = (char *)scalars;
  streams[STREAM_MODE] = (char *)&worker->mode;
  worker->streams = streams;
  worker->fault = PDRT_IR_NO_FAULT;
  visit_tallies(worker, start_tally);
  if (plan->prologue.stage_count) run_tile(worker, &plan->prologue, (grid_area){0, 1, 0, 1});
}

void pdrt_cpu_worker_finish(kernel_worker *worker) {
  visit_tallies(worker, pdrt_cpu_tally_flush);
  uint64_t *word = worker->launch->fault;
  if (!word || worker->fault == PDRT_IR_NO_FAULT) return;
  uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (worker->fault < seen && !__atomic_compare_exchange_n(word, &seen, worker->fault, true,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

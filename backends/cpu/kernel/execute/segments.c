/* Segment sinks. The columns are taken in strips whose accumulators fit the cache. Tiles are cut
 * without regard to the segments, so that short ones cost no more arithmetic than long ones. */
#include <string.h>

#include "kernel/execute/accumulator.h"
#include "kernel/execute/worker.h"

uint64_t pdrt_cpu_segment_start(const pdrt_ir_launch *launch, uint64_t segment) {
  if (launch->segment_offsets) return (uint64_t)launch->segment_offsets[segment];
  if (segment == launch->segment_count) return launch->rows;
  return smaller(segment * launch->segment_rows, launch->rows);
}

static const plan_stage *first_sink(const kernel_worker *worker) {
  return worker->plan->stages + worker->plan->segments.first_stage;
}

static const plan_stage *end_of_sinks(const kernel_worker *worker) {
  return first_sink(worker) + worker->plan->segments.stage_count;
}

static accumulator *accumulator_of(const kernel_worker *worker, const plan_stage *sink) {
  return (accumulator *)(worker->workspace + sink->state);
}

static size_t strip_width(const kernel_worker *worker, uint64_t first, uint64_t end) {
  uint64_t longest = 1;
  for (uint64_t segment = first; segment < end; segment++) {
    uint64_t rows = pdrt_cpu_segment_start(worker->launch, segment + 1) -
                    pdrt_cpu_segment_start(worker->launch, segment);
    if (rows > longest) longest = rows;
  }
  bool has_chunks = false;
  for (const plan_stage *sink = first_sink(worker); sink < end_of_sinks(worker); sink++) {
    has_chunks |= sink->reduce.is_chunk;
  }
  size_t column_bytes = pdrt_cpu_accumulator_column_bytes(longest, has_chunks);
  return smaller(worker->plan->lane_bytes / column_bytes, worker->plan->tile);
}

/* `totals` is NULL for an empty segment. */
static void write_totals(const kernel_worker *worker, const plan_stage *sink, const void *totals,
                         uint64_t segment, grid_area strip) {
  const pdrt_ir_operand *operand = &worker->launch->operands[sink->operand];
  size_t size = sink->reduce.narrows ? sizeof(float) : sink->reduce.reducer->total_size;
  char *target = operand_element(operand, size, segment, strip.column);
  int64_t stride = operand->column_stride;
  int64_t columns = (int64_t)strip.columns;
  if (!totals) {
    for (int64_t i = 0; i < columns; i++) memset(target + i * stride * (int64_t)size, 0, size);
  } else if (sink->reduce.narrows) {
    const double *sums = totals;
    for (int64_t i = 0; i < columns; i++) ((float *)target)[i * stride] = (float)sums[i];
  } else if (size == sizeof(uint32_t)) {
    const uint32_t *bits = totals;
    for (int64_t i = 0; i < columns; i++) ((uint32_t *)target)[i * stride] = bits[i];
  } else {
    const uint64_t *bits = totals;
    for (int64_t i = 0; i < columns; i++) ((uint64_t *)target)[i * stride] = bits[i];
  }
}

/* Adds the rows from `row` to `end`. `tile` is the one whose values are in the streams. */
static void add_rows(kernel_worker *worker, grid_area strip, grid_area *tile, uint64_t row,
                     uint64_t end) {
  while (row < end) {
    if (row == tile->row + tile->rows) {
      tile->row = row;
      tile->rows = smaller(worker->plan->tile / strip.columns, strip.row + strip.rows - row);
      pdrt_cpu_worker_run_group(worker, *tile);
    }
    uint64_t rows = smaller(end, tile->row + tile->rows) - row;
    for (const plan_stage *sink = first_sink(worker); sink < end_of_sinks(worker); sink++) {
      size_t skipped = (row - tile->row) * strip.columns * sink->reduce.reducer->value_size;
      pdrt_cpu_accumulator_add(accumulator_of(worker, sink),
                               worker->streams[sink->source] + skipped, rows);
    }
    row += rows;
  }
}

static void run_strip(kernel_worker *worker, grid_area strip, uint64_t first, uint64_t end) {
  grid_area tile = {strip.row, 0, strip.column, strip.columns};
  worker->repeats = false;
  uint64_t row = strip.row;
  for (uint64_t segment = first; segment < end; segment++) {
    uint64_t rows = pdrt_cpu_segment_start(worker->launch, segment + 1) - row;
    for (const plan_stage *sink = first_sink(worker); rows && sink < end_of_sinks(worker); sink++) {
      pdrt_cpu_accumulator_start(accumulator_of(worker, sink), sink, strip.columns, rows);
    }
    add_rows(worker, strip, &tile, row, row + rows);
    for (const plan_stage *sink = first_sink(worker); sink < end_of_sinks(worker); sink++) {
      write_totals(worker, sink, rows ? accumulator_of(worker, sink)->totals : NULL, segment,
                   strip);
    }
    row += rows;
  }
}

void pdrt_cpu_worker_run_segments(kernel_worker *worker, uint64_t first, uint64_t end,
                                  uint64_t column, uint64_t columns) {
  if (first == end) return;
  size_t width = strip_width(worker, first, end);
  uint64_t row = pdrt_cpu_segment_start(worker->launch, first);
  uint64_t rows = pdrt_cpu_segment_start(worker->launch, end) - row;
  for (uint64_t done = 0; done < columns; done += width) {
    grid_area strip = {row, rows, column + done, smaller(width, columns - done)};
    run_strip(worker, strip, first, end);
  }
}

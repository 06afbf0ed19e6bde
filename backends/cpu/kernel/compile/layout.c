/* A workspace holds the table of streams, the temporaries, each stream's buffer, and the state of
 * reductions and tallies. Most of it is never touched: a stream that points into an operand leaves
 * its buffer alone. */
#include "kernel/compile/draft.h"
#include "kernel/execute/accumulator.h"
#include "kernel/execute/worker.h"

#define PACKED_TILE 2048
#define BIN_BYTES ((size_t)1 << 20)
#define LANE_BYTES ((size_t)256 << 10)

static size_t take(size_t *end, size_t bytes) {
  size_t offset = *end;
  *end += (bytes + WORKSPACE_ALIGNMENT - 1) / WORKSPACE_ALIGNMENT * WORKSPACE_ALIGNMENT;
  return offset;
}

static size_t stream_capacity(const kernel_plan *plan, const plan_stream *stream, uint32_t block) {
  if (stream->kept) return plan->kept_positions;
  if (stream->level == PDRT_IR_PER_ELEMENT) return plan->tile;
  return stream->level == PDRT_IR_PER_ROW && plan->group_rows > block ? plan->group_rows : block;
}

static size_t state_bytes(const kernel_plan *plan, const plan_stage *stage) {
  if (stage->kind == STAGE_TALLY) return sizeof(tally_bins) + plan->bin_count * sizeof(uint32_t);
  if (stage->kind != STAGE_REDUCE && stage->kind != STAGE_CLOSE_LANES) return 0;
  size_t bytes = sizeof(accumulator) + WORKSPACE_SLACK;
  if (plan->segments.stage_count) return bytes + plan->lane_bytes;
  return plan->kind == PLAN_PACKED ? 0 : bytes + ACCUMULATOR_MOST_COLUMN_BYTES;
}

static void assign_offsets(kernel_plan *plan, uint32_t block) {
  size_t end = 0;
  take(&end, 2 * (size_t)plan->stream_count * sizeof(char *));
  plan->streams[STREAM_TEMPORARIES].buffer =
      take(&end, (size_t)plan->temporary_count * block * sizeof(uint32_t));
  for (uint32_t i = STREAM_FIRST_VALUE; i < plan->stream_count; i++) {
    plan_stream *stream = &plan->streams[i];
    size_t bytes = stream_capacity(plan, stream, block) * stream->size;
    stream->buffer = take(&end, bytes + WORKSPACE_SLACK);
  }
  for (uint32_t i = 0; i < plan->stage_count; i++) {
    plan->stages[i].state = take(&end, state_bytes(plan, &plan->stages[i]));
  }
  plan->workspace_bytes = end;
}

static void divide_state(kernel_plan *plan) {
  size_t tallies = 0;
  for (uint32_t i = 0; i < plan->stage_count; i++) tallies += plan->stages[i].kind == STAGE_TALLY;
  if (tallies) plan->bin_count = BIN_BYTES / sizeof(uint32_t) / tallies;
  if (plan->segments.stage_count) plan->lane_bytes = LANE_BYTES / plan->segments.stage_count;
}

/* Kept streams share what the rest leaves. */
static void size_kept_streams(kernel_plan *plan, uint32_t block) {
  size_t position_bytes = 0;
  for (uint32_t i = STREAM_FIRST_VALUE; i < plan->stream_count; i++) {
    if (plan->streams[i].kept) position_bytes += plan->streams[i].size;
  }
  if (!position_bytes || plan->workspace_bytes > PDRT_CPU_SCRATCH_BYTES) return;
  size_t positions = (PDRT_CPU_SCRATCH_BYTES - plan->workspace_bytes) / position_bytes;
  plan->kept_positions = positions / block * block;
  assign_offsets(plan, block);
}

void pdrt_cpu_plan_lay_out(kernel_plan *plan, uint32_t block) {
  bool packed = plan->kind == PLAN_PACKED;
  divide_state(plan);
  for (plan->tile = packed ? PACKED_TILE : PDRT_IR_SUM_CHUNK;; plan->tile /= 2) {
    plan->group_rows = packed ? plan->tile : block / 2;
    assign_offsets(plan, block);
    if (plan->workspace_bytes <= PDRT_CPU_SCRATCH_BYTES / 2 || plan->tile == plan->block) break;
  }
  size_kept_streams(plan, block);
}

#include "kernel/execute/accumulator.h"

#include "kernel/execute/worker.h"

#define LANES PDRT_IR_SUM_LANES
#define CHUNK PDRT_IR_SUM_CHUNK

static uint64_t accumulator_chunks(uint64_t rows) {
  return (rows - 1) / CHUNK + 1;
}

size_t pdrt_cpu_accumulator_column_bytes(uint64_t rows, bool is_chunk) {
  if (rows <= LANES && !is_chunk) return sizeof(uint64_t);
  size_t tiers = 1;
  for (; rows > CHUNK; rows = accumulator_chunks(rows)) tiers++;
  return tiers * ACCUMULATOR_TIER_BYTES;
}

void pdrt_cpu_accumulator_start(accumulator *state, const plan_stage *reduction, size_t width,
                                uint64_t rows) {
  state->reducer = reduction->reduce.reducer;
  state->is_chunk = reduction->reduce.is_chunk;
  state->width = width;
  state->tiers[0] = (accumulator_tier){rows, 0};
  for (size_t tier = 1; rows > CHUNK; tier++) {
    rows = accumulator_chunks(rows);
    state->tiers[tier] = (accumulator_tier){rows, 0};
  }
}

/* Row i of a chunk goes to row i mod 32 of the lanes, so 32 rows of values are one long row. */
static void add_to_lanes(const accumulator *state, reducer_combine *combine, char *lanes,
                         size_t lane, const char *values, size_t value_size, size_t rows) {
  size_t width = state->width;
  while (rows) {
    size_t together = smaller(rows, LANES - lane);
    size_t repeats = together == LANES ? rows / LANES : 1;
    combine(lanes + lane * width * state->reducer->total_size, values, together * width, repeats);
    values += together * repeats * width * value_size;
    rows -= together * repeats;
    lane = 0;
  }
}

static void fold_lanes(const accumulator *state, char *lanes) {
  for (size_t half = LANES / 2 * state->width; half >= state->width; half /= 2) {
    state->reducer->merge(lanes, lanes + half * state->reducer->total_size, half, 1);
  }
}

static void add_to_tier(accumulator *state, size_t number, const char *values, size_t rows) {
  const plan_reducer *reducer = state->reducer;
  accumulator_tier *tier = &state->tiers[number];
  reducer_combine *combine = number ? reducer->merge : reducer->add;
  size_t value_size = number ? reducer->total_size : reducer->value_size;
  char *lanes = state->lanes + number * state->width * ACCUMULATOR_TIER_BYTES;

  if (tier->expected <= LANES && (number || !state->is_chunk)) {
    if (!tier->added) reducer->clear(lanes, state->width);
    combine(lanes, values, state->width, rows);
    tier->added += rows;
    state->totals = lanes;
    return;
  }
  while (rows) {
    size_t in_chunk = tier->added % CHUNK;
    size_t taken = smaller(rows, CHUNK - in_chunk);
    if (!in_chunk) reducer->clear(lanes, LANES * state->width);
    add_to_lanes(state, combine, lanes, in_chunk % LANES, values, value_size, taken);
    values += taken * state->width * value_size;
    rows -= taken;
    tier->added += taken;
    if (tier->added % CHUNK && tier->added < tier->expected) break;
    fold_lanes(state, lanes);
    state->totals = lanes;
    if (tier->expected > CHUNK) add_to_tier(state, number + 1, lanes, 1);
  }
}

void pdrt_cpu_accumulator_add(accumulator *state, const void *values, size_t rows) {
  add_to_tier(state, 0, values, rows);
}

void pdrt_cpu_accumulator_add_chunk(accumulator *state, const void *totals) {
  add_to_tier(state, 1, totals, 1);
}

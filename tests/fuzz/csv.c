/* The CSV files of `pdrt plan` and `pdrt replay`. An accepted one is planned, written out, read
 * back and replayed. */
#include "fuzz/fuzz.h"
#include "replay_trace.h"
#include "support/scratch.h"

static const char *path, *plan_path;

static void expect_same_buffer(const pdrt_packing_buffer *a, const pdrt_packing_buffer *b) {
  expect(a->lower == b->lower && a->upper == b->upper && a->size == b->size);
  expect(a->alignment == b->alignment && a->gap_count == b->gap_count);
  expect(!a->gap_count || memcmp(a->gaps, b->gaps, a->gap_count * sizeof *a->gaps) == 0);
}

static void check_written(const plan_table *table, const uint64_t *offsets) {
  FILE *file = fopen(plan_path, "w");
  expect(file);
  plan_table_write(table, offsets, file);
  expect(fclose(file) == 0);
  plan_table copy = {0};
  assert_ok(plan_table_read(plan_path, &copy));
  expect(copy.count == table->count);
  for (size_t i = 0; i < table->count; i++) {
    assert_string_equal(copy.labels[i].id, table->labels[i].id);
    expect(table->labels[i].hint < 0 || copy.labels[i].hint == table->labels[i].hint);
    expect(copy.buffers[i].pinned && copy.buffers[i].offset == offsets[i]);
    expect_same_buffer(&copy.buffers[i], &table->buffers[i]);
  }
  plan_table_free(&copy);
}

static void check_plan(const plan_table *table) {
  uint64_t *offsets = calloc(table->count + 1, sizeof *offsets);
  expect(offsets);
  pdrt_packing_options options = {sizeof options, .effort = 30000};
  pdrt_packing_result result = {sizeof result};
  pdrt_status status = pdrt_packing_solve(table->buffers, table->count, &options, offsets, &result);
  if (status != PDRT_OK) {
    expect_refusal(status, "limit of 2^62");
  } else if (result.clash[0] == PDRT_NO_INDEX) {
    expect(result.peak_bytes <= result.lower_bound && result.lower_bound <= result.height);
    assert_ok(pdrt_packing_check(table->buffers, table->count, offsets, result.height));
    check_written(table, offsets);
  }
  free(offsets);
}

static void check_replay(size_t page_bytes) {
  replay_trace trace = {0};
  replay_outcome outcome;
  assert_ok(replay_trace_read(path, &trace));
  assert_ok(replay_trace_run(&trace, (replay_model){page_bytes, SIZE_MAX}, NULL, &outcome));
  if (outcome.events_done == trace.event_count) {
    expect(outcome.statistics.live == 0 && outcome.statistics.peak_live == trace.peak_live);
  } else {
    expect(*outcome.refusal);
  }
  replay_trace_free(&trace);
}

void fuzz_one(char *text, size_t size) {
  if (!path) {
    path = scratch_path("in.csv");
    plan_path = scratch_path("plan.csv");
  }
  fuzz_write(path, text, size);
  plan_table table = {0};
  pdrt_status status = plan_table_read(path, &table);
  if (status == PDRT_OK) {
    check_plan(&table);
    check_replay(size % 2 ? REPLAY_USUAL_PAGE : 0);
  } else {
    expect_refusal(status, "in.csv, line ");
  }
  plan_table_free(&table);
}

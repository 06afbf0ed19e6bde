#include "plan_report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "command.h"

enum { SHOWN_SHARES = 20 };

/* One buffer's part of the peak. */
typedef struct share {
  size_t buffer;
  uint64_t bytes;
} share;

static uint64_t bytes_at(const pdrt_packing_buffer *buffer, int64_t time) {
  pdrt_packing_extent extent;
  for (size_t cursor = 0; pdrt_packing_buffer_next_extent(buffer, &cursor, &extent);) {
    if (extent.lower <= time && time < extent.upper) return extent.to - extent.from;
  }
  return 0;
}

static int compare_shares(const void *left, const void *right) {
  const share *a = left, *b = right;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return (a->buffer > b->buffer) - (a->buffer < b->buffer);
}

/* Lists them largest first, and returns their count. */
static size_t list_shares(const plan_report *report, share *shares) {
  size_t count = 0;
  for (size_t i = 0; i < report->table->count; i++) {
    uint64_t bytes = bytes_at(&report->table->buffers[i], report->result.peak_time);
    if (bytes) shares[count++] = (share){i, bytes};
  }
  qsort(shares, count, sizeof *shares, compare_shares);
  return count;
}

static void print_bytes(const char *label, uint64_t bytes) {
  printf("%-12s %" PRIu64 " bytes", label, bytes);
  if (bytes >= 1024) printf(" (%s)", command_format_bytes(bytes).text);
}

static void print_summary(const plan_report *report) {
  const pdrt_packing_result *result = &report->result;
  printf("%-12s %zu\n", "buffers", report->table->count);
  if (report->capacity) {
    print_bytes("capacity", report->capacity);
    putchar('\n');
  }
  if (plan_report_has_plan(report)) {
    print_bytes("height", result->height);
    if (result->height > result->lower_bound) {
      double excess = (double)(result->height - result->lower_bound) / (double)result->lower_bound;
      printf(", %.3g%% above the lower bound", 100 * excess);
    }
    putchar('\n');
  }
  print_bytes("lower bound", result->lower_bound);
  printf("\n%-12s %s", "status", pdrt_packing_outcome_name(result->outcome));
  if (report->stopped_by) printf(" (stopped by %s)", report->stopped_by);
  printf("\n%-12s %.3f\n", "seconds", report->seconds);
  if (report->validated) printf("%-12s passed\n", "validation");
}

static void print_buffer(const plan_table *table, size_t index, uint64_t bytes) {
  const pdrt_packing_buffer *buffer = &table->buffers[index];
  printf("  %12" PRIu64 " bytes  %s (line %zu), live %" PRId64 " to %" PRId64, bytes,
         table->labels[index].id, table->labels[index].line, buffer->lower, buffer->upper);
  if (buffer->pinned) printf(", pinned at %" PRIu64, buffer->offset);
  putchar('\n');
}

static void print_cause(const plan_report *report, const share *shares, size_t count) {
  const pdrt_packing_result *result = &report->result;
  if (!plan_report_has_plan(report)) {
    puts("\nTwo pinned buffers overlap:");
    for (int i = 0; i < 2; i++) {
      print_buffer(report->table, result->clash[i], report->table->buffers[result->clash[i]].size);
    }
    return;
  }
  if (result->outcome == PDRT_PACKING_NONE_FOUND) {
    puts("\nNo plan within the capacity was found, but one may exist.");
  } else if (result->peak_bytes <= report->capacity) {
    puts("\nThe peak is within the capacity, but no arrangement of the buffers is.");
  } else {
    printf("\nThe peak is %" PRIu64 " bytes over the capacity.\n",
           result->peak_bytes - report->capacity);
  }
  printf("The most memory is in use at time %" PRId64 ", when %zu buffer%s %" PRIu64 " bytes:\n",
         result->peak_time, count, count == 1 ? " holds" : "s hold", result->peak_bytes);
  uint64_t rest = result->peak_bytes;
  for (size_t i = 0; i < count && i < SHOWN_SHARES; rest -= shares[i++].bytes) {
    print_buffer(report->table, shares[i].buffer, shares[i].bytes);
  }
  if (rest) {
    printf("  %12" PRIu64 " bytes  in %zu more, which --json lists\n", rest, count - SHOWN_SHARES);
  }
}

static json_t *buffer_json(const plan_table *table, size_t index, uint64_t bytes) {
  return json_pack("{s:o, s:I, s:I}", "id", command_json_text(table->labels[index].id), "line",
                   (json_int_t)table->labels[index].line, "bytes", (json_int_t)bytes);
}

static void add_cause(json_t *document, const plan_report *report, const share *shares,
                      size_t count) {
  const plan_table *table = report->table;
  json_t *buffers = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(buffers, buffer_json(table, shares[i].buffer, shares[i].bytes));
  }
  json_object_set_new(
      document, "peak",
      json_pack("{s:I, s:I, s:o}", "time", (json_int_t)report->result.peak_time, "bytes",
                (json_int_t)report->result.peak_bytes, "buffers", buffers));
  if (plan_report_has_plan(report)) return;
  const size_t *clash = report->result.clash;
  json_object_set_new(
      document, "clash",
      json_pack("[o, o]", buffer_json(table, clash[0], table->buffers[clash[0]].size),
                buffer_json(table, clash[1], table->buffers[clash[1]].size)));
}

static json_t *summary_json(const plan_report *report) {
  const pdrt_packing_result *result = &report->result;
  json_t *height = plan_report_has_plan(report) ? json_integer((json_int_t)result->height) : NULL;
  json_t *capacity = report->capacity ? json_integer((json_int_t)report->capacity) : NULL;
  return json_pack("{s:o?, s:I, s:s, s:f, s:I, s:o?, s:I, s:s?, s:b}", "height", height,
                   "lower_bound", (json_int_t)result->lower_bound, "status",
                   pdrt_packing_outcome_name(result->outcome), "seconds", report->seconds,
                   "buffers", (json_int_t)report->table->count, "capacity", capacity, "steps",
                   (json_int_t)result->steps, "stopped_by", report->stopped_by, "validated",
                   report->validated);
}

int plan_report_print(const plan_report *report) {
  bool fits = plan_report_fits(report);
  int exit_status = fits ? COMMAND_DONE : COMMAND_ANSWER_NO;
  share *shares = calloc(report->table->count + 1, sizeof *shares);
  if (!shares) return command_fail(pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory"));
  size_t count = fits ? 0 : list_shares(report, shares);
  if (command_wants_json()) {
    json_t *document = summary_json(report);
    if (!fits) add_cause(document, report, shares, count);
    exit_status = command_print_json(document, exit_status);
  } else {
    print_summary(report);
    if (!fits) print_cause(report, shares, count);
  }
  free(shares);
  return exit_status;
}

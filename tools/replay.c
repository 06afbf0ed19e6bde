/* pdrt replay: runs a log through the allocator, plans it, times it, and gives the answer. */
#include <stdlib.h>

#include "command.h"
#include "csv_reader.h"
#include "output_file.h"
#include "replay_report.h"

typedef struct replay_arguments {
  const char *input, *svg;
  replay_model model;
  bool uses_segments;
} replay_arguments;

enum { LIMIT = 256, PAGE_SIZE, SEGMENTS, SVG };

static const struct argp_option options[] = {
    {"limit", LIMIT, "BYTES", 0, "Reserve no more than this, such as 24GiB"},
    {"page-size", PAGE_SIZE, "BYTES", 0, "Of the virtual ranges; the default is 2MiB"},
    {"segments", SEGMENTS, NULL, 0, "Model a backend that has no virtual ranges"},
    {"svg", SVG, "FILE", 0, "Draw live and reserved memory over time"},
    {0}};

static size_t parse_page_size(const char *text, const struct argp_state *state) {
  uint64_t bytes = command_parse_bytes("--page-size", text, state);
  if (bytes < REPLAY_ALIGNMENT || bytes > 1 << 30 || (bytes & (bytes - 1))) {
    argp_error(state, "--page-size: %s is not a power of two from %d to 1GiB", text,
               REPLAY_ALIGNMENT);
  }
  return bytes;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  replay_arguments *arguments = state->input;
  switch (key) {
    case ARGP_KEY_ARG:
      if (arguments->input) {
        argp_error(state, "there are two logs, '%s' and '%s'", arguments->input, text);
      }
      arguments->input = text;
      return 0;
    case LIMIT:
      arguments->model.limit = command_parse_bytes("--limit", text, state);
      return 0;
    case PAGE_SIZE:
      arguments->model.page_bytes = parse_page_size(text, state);
      return 0;
    case SEGMENTS:
      arguments->uses_segments = true;
      return 0;
    case SVG:
      arguments->svg = text;
      return 0;
    case ARGP_KEY_END:
      if (!arguments->input) argp_error(state, "a log is needed, such as allocations.csv");
      if (arguments->uses_segments && arguments->model.page_bytes) {
        argp_error(state, "--segments have no --page-size");
      }
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

static replay_arguments parse_arguments(int argc, char **argv) {
  static const struct argp parser = {
      options, parse_option, "FILE",
      "Run a log of allocations through the real allocator, without touching memory, to tell "
      "fragmentation from really not fitting.\v"
      "FILE is CSV with the columns id, lower, upper and size, for a block that is live from lower "
      "until just before upper; - is standard input. pdrt_allocator_stop_recording writes one.\n\n"
      "The exit status is 1 if it does not fit, and 2 for bad usage or input."};
  replay_arguments arguments = {.model.limit = SIZE_MAX};
  command_parse(&parser, 0, argc, argv, &arguments);
  if (!arguments.uses_segments && !arguments.model.page_bytes) {
    arguments.model.page_bytes = REPLAY_USUAL_PAGE;
  }
  return arguments;
}

static pdrt_status plan(replay_report *report) {
  const plan_table *table = &report->trace->table;
  uint64_t *offsets = calloc(table->count + 1, sizeof *offsets);
  if (!offsets) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory");
  pdrt_packing_result result = {sizeof result};
  pdrt_status status = pdrt_packing_solve(table->buffers, table->count, NULL, offsets, &result);
  free(offsets);
  report->planned = result.height;
  return status;
}

/* The best of several passes with no limit, so that it is the time of a cache that has grown. A log
 * that fits in no device has none. */
static pdrt_status time_pairs(replay_report *report) {
  enum { PASSES = 5 };
  const replay_trace *trace = report->trace;
  pdrt_device *device;
  PDRT_TRY(replay_device_open((replay_model){report->model.page_bytes, SIZE_MAX}, &device));
  pdrt_status status = PDRT_OK;
  for (int pass = 0; pass < PASSES && trace->event_count; pass++) {
    double start = replay_nanoseconds();
    status = replay_trace_pass(trace, device);
    if (status != PDRT_OK) break;
    double each = 2 * (replay_nanoseconds() - start) / (double)trace->event_count;
    if (!pass || each < report->ns_per_pair) report->ns_per_pair = each;
  }
  pdrt_device_release(device);
  return status == PDRT_OUT_OF_MEMORY ? PDRT_OK : status;
}

static pdrt_status draw(const replay_report *report, const char *path) {
  output_file file;
  PDRT_TRY(output_file_open(path, &file));
  replay_report_draw(report, file.stream);
  return output_file_commit(&file);
}

static pdrt_status replay(const replay_arguments *arguments, replay_trace *trace,
                          replay_report *report) {
  if (arguments->svg) PDRT_TRY(output_file_check(arguments->svg));
  PDRT_TRY(replay_trace_read(arguments->input, trace));
  if (arguments->svg) {
    report->samples = calloc(trace->event_count + 1, sizeof *report->samples);
    if (!report->samples) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory");
  }
  PDRT_TRY(replay_trace_run(trace, report->model, report->samples, &report->outcome));
  PDRT_TRY(time_pairs(report));
  PDRT_TRY(plan(report));
  return arguments->svg ? draw(report, arguments->svg) : PDRT_OK;
}

int command_replay(int argc, char **argv) {
  replay_arguments arguments = parse_arguments(argc, argv);
  replay_trace trace = {0};
  replay_report report = {csv_file_name(arguments.input), &trace, arguments.model};
  pdrt_status status = replay(&arguments, &trace, &report);
  int exit_status = status == PDRT_OK ? replay_report_print(&report) : command_fail(status);
  free(report.samples);
  replay_trace_free(&trace);
  return exit_status;
}

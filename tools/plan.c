/* pdrt plan: reads buffers, searches within the limits that were given, and writes the answer. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"
#include "command.h"
#include "csv_reader.h"
#include "output_file.h"
#include "plan_arguments.h"
#include "plan_report.h"

static const uint64_t default_effort = 2000000000;

static volatile sig_atomic_t interrupted;

typedef struct search_watch {
  const plan_arguments *arguments;
  double start, next_line;
  bool on_terminal, line_shown;
  uint64_t steps_to_fit; /* spent before any plan was within the capacity */
  const char *stopped_by;
} search_watch;

static void note_interrupt(int signal_number) {
  (void)signal_number;
  interrupted = 1;
}

/* The handler stays, because tools such as timeout(1) send their signal twice. Calls are not
 * restarted, so a signal still ends a wait on a pipe. */
static void catch_interrupts(void) {
  struct sigaction action = {.sa_handler = note_interrupt};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

/* A terminal has one line rewritten; a log gets lines ever further apart. */
static void show_progress(search_watch *watch, const pdrt_packing_result *so_far, double elapsed) {
  if (elapsed < watch->next_line) return;
  fprintf(stderr, "%ssearching: %.0f s, height %" PRIu64 ", lower bound %" PRIu64 "%s",
          watch->on_terminal ? "\r" : "", elapsed, so_far->height, so_far->lower_bound,
          watch->on_terminal ? " (Ctrl-C stops)\033[K" : "\n");
  watch->line_shown = true;
  watch->next_line = watch->on_terminal ? elapsed + 0.25 : 2 * elapsed;
}

static bool keep_searching(void *user, const pdrt_packing_result *so_far) {
  search_watch *watch = user;
  const plan_arguments *arguments = watch->arguments;
  double elapsed = seconds_now() - watch->start;
  show_progress(watch, so_far, elapsed);
  if (so_far->outcome == PDRT_PACKING_NONE_FOUND) watch->steps_to_fit = so_far->steps;
  if (interrupted) {
    watch->stopped_by = "interrupt";
  } else if (arguments->timeout >= 0) {
    if (elapsed >= arguments->timeout) watch->stopped_by = "timeout";
  } else if (!arguments->effort && so_far->steps - watch->steps_to_fit >= default_effort) {
    watch->stopped_by = "effort";
  }
  return !watch->stopped_by;
}

static uint64_t effort_of(const plan_arguments *arguments) {
  if (arguments->effort) return arguments->effort;
  return arguments->capacity || arguments->timeout >= 0 ? PDRT_PACKING_UNLIMITED : default_effort;
}

/* NULL if the search ended because it had its answer. */
static const char *cause_of_stop(const search_watch *watch, pdrt_packing_outcome outcome) {
  bool minimizes = watch->arguments->minimize || !watch->arguments->capacity;
  if (outcome != PDRT_PACKING_NONE_FOUND && !(outcome == PDRT_PACKING_FITS && minimizes)) {
    return NULL;
  }
  if (watch->stopped_by) return watch->stopped_by;
  return effort_of(watch->arguments) == PDRT_PACKING_UNLIMITED ? "size" : "effort";
}

static pdrt_status search(const plan_arguments *arguments, uint64_t *offsets, plan_report *report) {
  const plan_table *table = report->table;
  search_watch watch = {arguments, seconds_now(), .next_line = 1,
                        .on_terminal = isatty(STDERR_FILENO)};
  pdrt_packing_options options = {.struct_size = sizeof options,
                                  .capacity = arguments->capacity,
                                  .minimize = arguments->minimize,
                                  .effort = effort_of(arguments),
                                  .progress = keep_searching,
                                  .user = &watch};
  catch_interrupts();
  pdrt_status status =
      pdrt_packing_solve(table->buffers, table->count, &options, offsets, &report->result);
  report->seconds = seconds_now() - watch.start;
  report->stopped_by = cause_of_stop(&watch, report->result.outcome);
  if (watch.line_shown && watch.on_terminal) fputs("\r\033[K", stderr);
  if (status != PDRT_OK || !arguments->validate || !plan_report_fits(report)) return status;
  report->validated = true;
  return pdrt_packing_check(table->buffers, table->count, offsets, arguments->capacity);
}

/* A plan above the capacity is drawn, since that shows why, but not written. */
static pdrt_status write_files(const plan_arguments *arguments, const plan_report *report,
                               output_file *table_file, output_file *svg_file) {
  if (arguments->svg && plan_report_has_plan(report)) {
    PDRT_TRY(output_file_open(arguments->svg, svg_file));
    plan_report_draw(report, svg_file->stream);
    PDRT_TRY(output_file_flush(svg_file));
  }
  if (arguments->output && plan_report_fits(report)) {
    PDRT_TRY(output_file_open(arguments->output, table_file));
    plan_table_write(report->table, report->offsets, table_file->stream);
    PDRT_TRY(output_file_commit(table_file));
  }
  return svg_file->stream ? output_file_commit(svg_file) : PDRT_OK;
}

static int plan_table_and_report(const plan_arguments *arguments, const plan_table *table) {
  uint64_t *offsets = calloc(table->count + 1, sizeof *offsets);
  if (!offsets) return command_fail(pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory"));
  plan_report report = {csv_file_name(arguments->input), table, offsets,
                        .result = {sizeof report.result}, .capacity = arguments->capacity};
  output_file table_file = {0}, svg_file = {0};
  pdrt_status status = search(arguments, offsets, &report);
  if (status == PDRT_OK) status = write_files(arguments, &report, &table_file, &svg_file);
  output_file_discard(&table_file);
  output_file_discard(&svg_file);
  int exit_status = status == PDRT_OK ? plan_report_print(&report) : command_fail(status);
  free(offsets);
  return exit_status;
}

static pdrt_status prepare(const plan_arguments *arguments, plan_table *table) {
  if (arguments->output) PDRT_TRY(output_file_check(arguments->output));
  if (arguments->svg) PDRT_TRY(output_file_check(arguments->svg));
  return plan_table_read(arguments->input, table);
}

int command_plan(int argc, char **argv) {
  plan_arguments arguments = plan_arguments_parse(argc, argv);
  plan_table table = {0};
  pdrt_status status = prepare(&arguments, &table);
  int exit_status =
      status == PDRT_OK ? plan_table_and_report(&arguments, &table) : command_fail(status);
  plan_table_free(&table);
  return exit_status;
}

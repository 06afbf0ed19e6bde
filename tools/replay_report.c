#include "replay_report.h"

#include <inttypes.h>

#include "command.h"

static bool is_limited(const replay_report *report) {
  return report->model.limit != SIZE_MAX;
}

static bool is_too_large(const replay_report *report) {
  return !is_limited(report) || report->trace->peak_live > report->model.limit;
}

static const replay_event *refused_event(const replay_report *report) {
  return &report->trace->events[report->outcome.events_done];
}

static json_t *refusal_as_json(const replay_report *report) {
  if (replay_report_fits(report)) return json_null();
  const replay_event *event = refused_event(report);
  const plan_label *label = &report->trace->table.labels[event->row];
  return json_pack("{s:s, s:o, s:I, s:I, s:I, s:o}", "cause",
                   is_too_large(report) ? "too large" : "fragmentation", "id",
                   command_json_text(label->id), "line", (json_int_t)label->line, "time",
                   (json_int_t)event->time, "size", (json_int_t)event->size, "message",
                   command_json_text(report->outcome.refusal));
}

static json_t *as_json(const replay_report *report) {
  const pdrt_memory_statistics *statistics = &report->outcome.statistics;
  json_t *document = json_object();
  json_object_set_new(document, "fits", json_boolean(replay_report_fits(report)));
  const struct {
    const char *name;
    uint64_t value;
  } counts[] = {{"allocations", report->trace->event_count / 2},
                {"peak_live", report->trace->peak_live},
                {"peak_reserved", statistics->peak_reserved},
                {"planned", report->planned},
                {"backend_allocations", statistics->backend_allocations},
                {"page_size", report->model.page_bytes}};
  for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
    json_object_set_new(document, counts[i].name, json_integer((json_int_t)counts[i].value));
  }
  json_object_set_new(document, "ns_per_pair", json_real(report->ns_per_pair));
  json_object_set_new(
      document, "limit",
      is_limited(report) ? json_integer((json_int_t)report->model.limit) : json_null());
  json_object_set_new(document, "refusal", refusal_as_json(report));
  return document;
}

static void print_amount(const char *name, uint64_t bytes, uint64_t peak_live, const char *remark) {
  printf("%-14s %11s  %15" PRIu64 " bytes", name, command_format_bytes(bytes).text, bytes);
  if (peak_live) printf("  %.3f x live", (double)bytes / (double)peak_live);
  printf("%s\n", remark);
}

static void print_verdict(const replay_report *report) {
  if (replay_report_fits(report)) {
    if (is_limited(report)) puts("\nIt fits.");
    return;
  }
  if (!is_limited(report)) {
    puts("\nIt does not fit in any device.");
  } else if (is_too_large(report)) {
    printf("\nIt really does not fit: %s more than the limit is live at once.\n",
           command_format_bytes(report->trace->peak_live - report->model.limit).text);
  } else {
    printf("\nIt does not fit, because of fragmentation: what is live is within the limit%s.\n",
           report->planned <= report->model.limit ? ", and so is a static plan" : "");
  }
  const replay_event *event = refused_event(report);
  printf("It first ran out at time %" PRId64 " (line %zu):\n%s\n", event->time,
         report->trace->table.labels[event->row].line, report->outcome.refusal);
}

static void print_text(const replay_report *report) {
  const pdrt_memory_statistics *statistics = &report->outcome.statistics;
  uint64_t live = report->trace->peak_live;
  printf("%s: %zu allocations over ", report->title, report->trace->event_count / 2);
  if (report->model.page_bytes) {
    printf("virtual ranges of %s pages\n", command_format_bytes(report->model.page_bytes).text);
  } else {
    puts("segments");
  }
  print_amount("peak live", live, 0, "");
  print_amount("peak reserved", statistics->peak_reserved, live,
               replay_report_fits(report) ? "" : ", until it ran out");
  print_amount("static plan", report->planned, live, "");
  if (is_limited(report)) print_amount("limit", report->model.limit, live, "");
  printf("%-14s %8.1f ns  to allocate and free\n", "time", report->ns_per_pair);
  printf("%-14s %11" PRIu64 "  to allocate or map\n", "backend calls",
         statistics->backend_allocations);
  print_verdict(report);
}

int replay_report_print(const replay_report *report) {
  int exit_status = replay_report_fits(report) ? COMMAND_DONE : COMMAND_ANSWER_NO;
  if (command_wants_json()) return command_print_json(as_json(report), exit_status);
  print_text(report);
  return exit_status;
}

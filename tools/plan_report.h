/* What `pdrt plan` shows of its answer. */
#ifndef PDRT_TOOLS_PLAN_REPORT_H
#define PDRT_TOOLS_PLAN_REPORT_H

#include "plan_table.h"

typedef struct plan_report {
  const char *title;
  const plan_table *table;
  const uint64_t *offsets;
  pdrt_packing_result result;
  uint64_t capacity; /* 0 for none */
  double seconds;
  const char *stopped_by; /* what ended the search early, or NULL */
  bool validated;
} plan_report;

/* Whether there are offsets, though they may pass the capacity. */
static inline bool plan_report_has_plan(const plan_report *report) {
  return report->result.clash[0] == PDRT_NO_INDEX;
}

static inline bool plan_report_fits(const plan_report *report) {
  return report->result.outcome == PDRT_PACKING_OPTIMAL ||
         report->result.outcome == PDRT_PACKING_FITS;
}

/* Prints text or JSON on standard output, and returns the exit status. */
int plan_report_print(const plan_report *report);

/* Draws the plan as SVG: time across, address up. */
void plan_report_draw(const plan_report *report, FILE *stream);

#endif

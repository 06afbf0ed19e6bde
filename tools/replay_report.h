/* The answer of pdrt replay, as text, JSON or a picture. */
#ifndef PDRT_TOOLS_REPLAY_REPORT_H
#define PDRT_TOOLS_REPLAY_REPORT_H

#include "replay_trace.h"

typedef struct replay_report {
  const char *title;
  const replay_trace *trace;
  replay_model model;
  replay_outcome outcome;
  replay_sample *samples; /* only for the picture */
  uint64_t planned;
  double ns_per_pair;
} replay_report;

static inline bool replay_report_fits(const replay_report *report) {
  return report->outcome.events_done == report->trace->event_count;
}

/* Prints to standard output, and returns the exit status. */
int replay_report_print(const replay_report *report);

/* Draws live and reserved bytes over time. */
void replay_report_draw(const replay_report *report, FILE *stream);

#endif

/* Counts steps against the caller's limit, and lets the caller's progress function stop the work.
 */
#ifndef PDRT_PLAN_EFFORT_H
#define PDRT_PLAN_EFFORT_H

#include <pdrt/api.h>

typedef struct pdrt_effort {
  uint64_t spent, limit;
  uint64_t next_report;
  bool (*report)(struct pdrt_effort *effort); /* false: stop */
  bool stopped;
} pdrt_effort;

/* Returns whether the work may go on. */
static inline bool pdrt_effort_spend(pdrt_effort *effort, uint64_t steps) {
  enum { REPORT_INTERVAL = 1 << 21 };
  effort->spent += steps;
  if (effort->spent >= effort->limit) effort->stopped = true;
  if (!effort->stopped && effort->spent >= effort->next_report) {
    effort->next_report = effort->spent + REPORT_INTERVAL;
    effort->stopped = !effort->report(effort);
  }
  return !effort->stopped;
}

#endif

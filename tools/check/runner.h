/* Runs rules in child processes, so that a plugin which crashes or hangs fails a rule and no more.
 * The calling process never loads the plugin. */
#ifndef PDRT_CHECK_RUNNER_H
#define PDRT_CHECK_RUNNER_H

#include "rule.h"

typedef struct check_plan {
  const char *plugin;       /* a file, or NULL for a configured backend */
  const char *selector;     /* of the configured backend; NULL means PDRT_BACKEND */
  uint32_t device;          /* of the file */
  double time_limit;        /* seconds that may pass between two calls into the plugin */
  const check_rule **rules; /* load_rule first and close_rule last */
  size_t rule_count;
} check_plan;

/* Gets each rule's verdict, in order, as soon as it is known. */
typedef void (*check_reporter)(void *user, const check_identity *identity, const check_rule *rule,
                               const check_verdict *verdict);

/* Fails, with nothing reported, if there is no such backend, driver or device to check. */
pdrt_status check_run(const check_plan *plan, check_reporter report, void *user);

#endif

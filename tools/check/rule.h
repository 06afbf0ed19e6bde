/* The rules that a backend is checked against. */
#ifndef PDRT_CHECK_RULE_H
#define PDRT_CHECK_RULE_H

#include "probe.h"

/* Optional parts of a backend. */
enum {
  NEEDS_KERNELS = 1 << 0,
  NEEDS_MATMUL = 1 << 1,
  NEEDS_TIMING = 1 << 2,
  NEEDS_RANGES = 1 << 3,
  NEEDS_NATIVE_STREAMS = 1 << 4,
  NEEDS_HOST_THREADS = 1 << 5,
  NEEDS_INLINE_STREAMS = 1 << 6,
  NEEDS_HOST_ACCESS = 1 << 7
};

typedef struct check_rule {
  const char *name; /* "topic.rule" */
  const char *statement;
  void (*run)(check_probe *probe); /* passes by returning */
  unsigned needs;
} check_rule;

/* The first and the last rule of every run. */
extern const check_rule load_rule, close_rule;

/* Each list ends with a rule that has no name. */
extern const check_rule device_rules[], stream_rules[], event_rules[], memory_rules[], copy_rules[],
    concurrency_rules[], bookkeeping_rules[], range_rules[], native_rules[], thread_rules[],
    kernel_rules[], opcode_rules[], source_rules[], reduction_rules[], index_rules[],
    matmul_rules[];

/* All rules in the order that they run; NULL past the last. */
const check_rule *rule_at(size_t index);
size_t rule_count(void);

/* Whether `pattern` is the rule's name or its topic. */
bool rule_matches(const check_rule *rule, const char *pattern);

/* The name of a part that is among `needs` but that the device lacks, or NULL. */
const char *missing_part(const check_probe *probe, unsigned needs);

#endif

#include "rule.h"

#include <string.h>

/* Later rules lean on what earlier ones have shown, so the first failure is the one to read. */
static const check_rule *const lists[] = {
    device_rules,      stream_rules,    event_rules,  memory_rules, copy_rules,   concurrency_rules,
    bookkeeping_rules, range_rules,     native_rules, thread_rules, kernel_rules, source_rules,
    opcode_rules,      reduction_rules, index_rules,  matmul_rules,
};

const check_rule *rule_at(size_t index) {
  if (index-- == 0) return &load_rule;
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (const check_rule *rule = lists[i]; rule->name; rule++) {
      if (index-- == 0) return rule;
    }
  }
  return index == 0 ? &close_rule : NULL;
}

size_t rule_count(void) {
  size_t count = 0;
  while (rule_at(count)) count++;
  return count;
}

bool rule_matches(const check_rule *rule, const char *pattern) {
  size_t length = strlen(pattern);
  return strncmp(rule->name, pattern, length) == 0 &&
         (rule->name[length] == '\0' || rule->name[length] == '.');
}

const char *missing_part(const check_probe *probe, unsigned needs) {
  const pdrt_backend *table = &probe->table;
  const struct {
    unsigned need;
    bool present;
    const char *name;
  } parts[] = {
      {NEEDS_KERNELS, table->kernel_compile != NULL, "kernels"},
      {NEEDS_MATMUL, table->matmul != NULL, "matrix product"},
      {NEEDS_TIMING, table->event_elapsed != NULL, "event timing"},
      {NEEDS_RANGES, table->range_reserve && probe->info.page_bytes, "virtual ranges"},
      {NEEDS_NATIVE_STREAMS, table->stream_adopt != NULL, "native streams"},
      {NEEDS_HOST_THREADS, table->host_run != NULL, "host threads"},
      {NEEDS_INLINE_STREAMS, probe->info.inline_streams, "inline streams"},
      {NEEDS_HOST_ACCESS, probe->info.host_accessible, "host access to device memory"},
  };
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    if ((needs & parts[i].need) && !parts[i].present) return parts[i].name;
  }
  return NULL;
}

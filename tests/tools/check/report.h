/* Reading the report of pdrt check --json. */
#ifndef PDRT_TESTS_TOOLS_CHECK_REPORT_H
#define PDRT_TESTS_TOOLS_CHECK_REPORT_H

#include "tools/json.h"

static inline json_t *verdict_of(json_t *report, const char *rule) {
  json_t *rules = json_at(report, "rules");
  for (size_t i = 0; i < json_array_size(rules); i++) {
    json_t *verdict = json_array_get(rules, i);
    if (strcmp(json_text_at(verdict, "name"), rule) == 0) return verdict;
  }
  fail_test("the report has no rule %s", rule);
}

static inline const char *outcome_of(json_t *report, const char *rule) {
  return json_text_at(verdict_of(report, rule), "outcome");
}

static inline const char *detail_of(json_t *report, const char *rule) {
  return json_text_at(verdict_of(report, rule), "detail");
}

static inline json_int_t count_of(json_t *report, const char *outcome) {
  return json_integer_value(json_at(report, outcome));
}

#endif

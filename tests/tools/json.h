/* Reading what the command prints under --json. */
#ifndef PDRT_TESTS_TOOLS_JSON_H
#define PDRT_TESTS_TOOLS_JSON_H

#include <jansson.h>

#include "support/process.h"

/* Fails unless standard output is one JSON document. The result lasts until the next call. */
static inline json_t *json_of(test_output output) {
  static json_t *document;
  json_decref(document);
  json_error_t error;
  document = json_loads(output.out, JSON_REJECT_DUPLICATES, &error);
  if (!document) fail_test("not JSON (%s):\n%s%s", error.text, output.out, output.err);
  return document;
}

/* Follows a path such as "backends/0/name", and fails if it leads nowhere. */
static inline json_t *json_at(json_t *value, const char *path) {
  for (const char *step = path; *step;) {
    size_t length = strcspn(step, "/");
    value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                 : json_object_getn(value, step, length);
    if (!value) fail_test("the document has no %s", path);
    step += length + (step[length] == '/');
  }
  return value;
}

static inline const char *json_text_at(json_t *value, const char *path) {
  const char *text = json_string_value(json_at(value, path));
  if (!text) fail_test("%s is not a string", path);
  return text;
}

#endif

/* The settings of one runtime, read once from the host's options and the environment. */
#ifndef PDRT_BASE_SETTINGS_H
#define PDRT_BASE_SETTINGS_H

#include <pdrt/settings.h>

#include "base/parse.h"

enum { PDRT_SETTING_COUNT = 11 };

/* At most one of the two is set. */
typedef struct pdrt_memory_limit {
  uint64_t bytes;
  double percent;
} pdrt_memory_limit;

/* Constant once read. Settings that only plugins use have no field: see pdrt_settings_given. */
typedef struct pdrt_settings {
  pdrt_selector backend;
  const char *plugins_conf; /* or NULL */
  pdrt_memory_limit memory_limit;
  int64_t collect_threshold; /* -1: only on flush */
  bool eager_delete_scope;
  bool benchmark;
  const char *trace;        /* or NULL */
  pdrt_log_level log_level; /* or 0 */
  struct {
    char *text; /* NULL for the default */
    pdrt_setting_source source;
  } given[PDRT_SETTING_COUNT];
} pdrt_settings;

/* `overrides` beat the environment, and of two with one name the later wins. */
pdrt_status pdrt_settings_read(const pdrt_setting *overrides, size_t override_count,
                               pdrt_settings *out_settings);
void pdrt_settings_destroy(pdrt_settings *settings);

/* The text that was given, trimmed and in lower case unless it is a path. NULL for a setting at its
 * default and for an unknown name. */
const char *pdrt_settings_given(const pdrt_settings *settings, const char *name);

/* `position` is below PDRT_SETTING_COUNT. */
pdrt_setting_info pdrt_settings_describe(const pdrt_settings *settings, size_t position);

/* The most that a device with `memory_bytes` may reserve, or UINT64_MAX where there is no limit. */
uint64_t pdrt_settings_memory_limit(const pdrt_settings *settings, uint64_t memory_bytes);

#endif

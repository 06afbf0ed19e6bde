#include "base/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/host_memory.h"
#include "base/text.h"

enum { MAX_THREADS = 1024, MAX_VALUE_BYTES = PATH_MAX - 1 };

static bool is_one_of(const char *text, const char *const *words) {
  while (*words && strcmp(text, *words) != 0) words++;
  return *words != NULL;
}

static pdrt_status parse_switch(const char *text, bool *out_on) {
  *out_on = is_one_of(text, (const char *[]){"1", "true", "on", "yes", NULL});
  if (*out_on || is_one_of(text, (const char *[]){"0", "false", "off", "no", NULL})) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' is neither 1 nor 0", text);
}

static pdrt_status parse_backend(const char *text, pdrt_settings *settings) {
  return pdrt_parse_selector(text, &settings->backend);
}

static pdrt_status parse_plugins_conf(const char *text, pdrt_settings *settings) {
  settings->plugins_conf = text;
  return PDRT_OK;
}

static pdrt_status parse_percent(const char *text, double *out_percent) {
  char *end;
  double percent = pdrt_text_to_real(text, &end);
  bool is_decimal = end == text + strspn(text, "0123456789.");
  if (!is_decimal || strcmp(end + strspn(end, " "), "%") != 0 || percent <= 0 || percent > 100) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' is not a share above 0%% and up to 100%%",
                     text);
  }
  *out_percent = percent;
  return PDRT_OK;
}

static pdrt_status parse_memory_limit(const char *text, pdrt_settings *settings) {
  if (strcmp(text, "off") == 0) return PDRT_OK;
  if (strchr(text, '%')) return parse_percent(text, &settings->memory_limit.percent);
  PDRT_TRY(pdrt_parse_bytes(text, &settings->memory_limit.bytes));
  if (settings->memory_limit.bytes) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' would allow no memory; for no limit, use 'off'",
                   text);
}

static pdrt_status parse_threads(const char *text, pdrt_settings *settings) {
  (void)settings;
  int64_t threads;
  return pdrt_parse_integer(text, 1, MAX_THREADS, &threads);
}

static pdrt_status parse_cpu_isa(const char *text, pdrt_settings *settings) {
  (void)settings;
  if (is_one_of(text, (const char *[]){"baseline", "avx2", "avx512", NULL})) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' is not baseline, avx2 or avx512", text);
}

static pdrt_status parse_collect_threshold(const char *text, pdrt_settings *settings) {
  settings->collect_threshold = -1;
  if (strcmp(text, "off") == 0) return PDRT_OK;
  bool negative = text[0] == '-';
  uint64_t bytes;
  PDRT_TRY(pdrt_parse_bytes(text + negative, &bytes));
  if (!negative || !bytes) {
    settings->collect_threshold = bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX;
  }
  return PDRT_OK;
}

static pdrt_status parse_eager_delete_scope(const char *text, pdrt_settings *settings) {
  return parse_switch(text, &settings->eager_delete_scope);
}

static pdrt_status parse_benchmark(const char *text, pdrt_settings *settings) {
  return parse_switch(text, &settings->benchmark);
}

static pdrt_status parse_trace(const char *text, pdrt_settings *settings) {
  settings->trace = text;
  return PDRT_OK;
}

static pdrt_status parse_log(const char *text, pdrt_settings *settings) {
  for (pdrt_log_level level = PDRT_LOG_OFF; level <= PDRT_LOG_DEBUG; level++) {
    if (strcmp(text, pdrt_log_level_name(level)) == 0) {
      settings->log_level = level;
      return PDRT_OK;
    }
  }
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%.100s' is not off, error, warning, info or debug",
                   text);
}

typedef struct definition {
  const char *name;
  const char *default_value;
  const char *description;
  /* May keep the text. NULL accepts any. */
  pdrt_status (*parse)(const char *text, pdrt_settings *settings);
  bool is_path; /* taken as it is, where other values lose their case and outer spaces */
} definition;

static const definition definitions[] = {
    {"PDRT_BACKEND", "auto", "The device to use: name, name:index or auto", parse_backend},
    {"PDRT_PLUGINS_CONF", NULL, "A plugins.conf to read in place of the installed one",
     parse_plugins_conf, .is_path = true},
    {"PDRT_MEMORY_LIMIT", "off", "The most that each device reserves: bytes, a percentage or off",
     parse_memory_limit},
    {"PDRT_THREADS", NULL, "How many CPU threads to use, from 1 to 1024", parse_threads},
    {"PDRT_CPU_ISA", NULL, "The highest instruction set to use: baseline, avx2 or avx512",
     parse_cpu_isa},
    {"PDRT_COLLECT_THRESHOLD", "0",
     "Bytes that a collector gathers before it releases; off or negative waits for a flush",
     parse_collect_threshold},
    {"PDRT_EAGER_DELETE_SCOPE", "1", "1 deletes scopes at once, 0 in the background",
     parse_eager_delete_scope},
    {"PDRT_BENCHMARK", "0",
     "1 waits after every operation, deletes scopes at once and logs memory use", parse_benchmark},
    {"PDRT_TRACE", NULL, "A file for a Chrome trace of operations and memory", parse_trace,
     .is_path = true},
    {"PDRT_CACHE_DIR", NULL, "The folder for compiled kernels", .is_path = true},
    {"PDRT_LOG", NULL, "How much to log: off, error, warning, info or debug", parse_log},
};

_Static_assert(PDRT_COUNT_OF(definitions) == PDRT_SETTING_COUNT, "the count follows the table");

size_t pdrt_setting_count(void) {
  return PDRT_SETTING_COUNT;
}

/* PDRT_SETTING_COUNT for an unknown name. */
static size_t position_of(const char *name) {
  size_t position = 0;
  while (position < PDRT_SETTING_COUNT && strcmp(definitions[position].name, name) != 0) position++;
  return position;
}

static pdrt_status keep_text(pdrt_settings *settings, size_t position, const char *value,
                             pdrt_setting_source source) {
  if (!value) return PDRT_OK;
  if (strnlen(value, MAX_VALUE_BYTES + 1) > MAX_VALUE_BYTES) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the value is longer than %d bytes", MAX_VALUE_BYTES);
  }
  char *text = pdrt_host_copy_text(value);
  if (!text) return PDRT_OUT_OF_HOST_MEMORY;
  if (!definitions[position].is_path) {
    const char *trimmed = pdrt_lower(pdrt_trim(text));
    memmove(text, trimmed, strlen(trimmed) + 1);
  }
  if (!*text) {
    pdrt_host_free(text);
    return PDRT_OK;
  }
  settings->given[position].text = text;
  settings->given[position].source = source;
  return PDRT_OK;
}

static pdrt_status read_one(pdrt_settings *settings, size_t position,
                            const pdrt_setting *override) {
  const definition *setting = &definitions[position];
  pdrt_status status = override ? keep_text(settings, position, override->value, PDRT_SETTING_HOST)
                                : keep_text(settings, position, secure_getenv(setting->name),
                                            PDRT_SETTING_ENVIRONMENT);
  const char *value = pdrt_settings_describe(settings, position).value;
  if (status == PDRT_OK && value && setting->parse) status = setting->parse(value, settings);
  if (status == PDRT_OK) return PDRT_OK;
  return pdrt_fail(status, "%s, from %s: %s", setting->name,
                   override ? "the host's options" : "the environment", pdrt_last_error());
}

pdrt_status pdrt_settings_read(const pdrt_setting *overrides, size_t override_count,
                               pdrt_settings *out_settings) {
  const pdrt_setting *overriding[PDRT_SETTING_COUNT] = {0};
  for (size_t i = 0; i < override_count; i++) {
    if (!overrides || !overrides[i].name) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "setting %zu of %zu has no name", i, override_count);
    }
    size_t position = position_of(overrides[i].name);
    if (position == PDRT_SETTING_COUNT) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "there is no setting '%.100s'; pdrt info lists them",
                       overrides[i].name);
    }
    overriding[position] = &overrides[i];
  }

  pdrt_settings settings = {0};
  for (size_t position = 0; position < PDRT_SETTING_COUNT; position++) {
    pdrt_status status = read_one(&settings, position, overriding[position]);
    if (status != PDRT_OK) {
      pdrt_settings_destroy(&settings);
      return status;
    }
  }
  *out_settings = settings;
  return PDRT_OK;
}

void pdrt_settings_destroy(pdrt_settings *settings) {
  for (size_t i = 0; i < PDRT_SETTING_COUNT; i++) pdrt_host_free(settings->given[i].text);
}

const char *pdrt_settings_given(const pdrt_settings *settings, const char *name) {
  size_t position = position_of(name);
  return position < PDRT_SETTING_COUNT ? settings->given[position].text : NULL;
}

pdrt_setting_info pdrt_settings_describe(const pdrt_settings *settings, size_t position) {
  const definition *setting = &definitions[position];
  const char *given = settings->given[position].text;
  return (pdrt_setting_info){.struct_size = sizeof(pdrt_setting_info),
                             .name = setting->name,
                             .description = setting->description,
                             .default_value = setting->default_value,
                             .value = given ? given : setting->default_value,
                             .source = settings->given[position].source};
}

uint64_t pdrt_settings_memory_limit(const pdrt_settings *settings, uint64_t memory_bytes) {
  const pdrt_memory_limit *limit = &settings->memory_limit;
  if (limit->bytes) return limit->bytes;
  if (limit->percent == 0) return UINT64_MAX;
  double share = (double)memory_bytes * limit->percent / 100;
  return share < (double)memory_bytes ? (uint64_t)share : memory_bytes;
}

/* The settings. Each line of an input is NAME=value, which must read alike from the host's options
 * and from the environment. */
#include "base/settings.h"

#include <ctype.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

enum { MOST_LINES = 16 };

__extension__ typedef unsigned __int128 wide;

static bool same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

static void expect_same(const pdrt_settings *a, const pdrt_settings *b) {
  expect(a->backend.automatic == b->backend.automatic && a->backend.index == b->backend.index);
  expect(same_text(a->backend.name.text, b->backend.name.text));
  expect(same_text(a->plugins_conf, b->plugins_conf) && same_text(a->trace, b->trace));
  expect(a->memory_limit.bytes == b->memory_limit.bytes);
  expect(a->memory_limit.percent == b->memory_limit.percent);
  expect(a->collect_threshold == b->collect_threshold && a->log_level == b->log_level);
  expect(a->eager_delete_scope == b->eager_delete_scope && a->benchmark == b->benchmark);
}

/* The values are in range, and what `pdrt info` shows of them reads back as the same. */
static void check_accepted(const pdrt_settings *settings) {
  const pdrt_memory_limit *limit = &settings->memory_limit;
  expect(limit->percent >= 0 && limit->percent <= 100 && !(limit->bytes && limit->percent > 0));
  expect(limit->percent == 0 || pdrt_settings_memory_limit(settings, 1000) <= 1000);
  expect(settings->collect_threshold >= -1 && settings->log_level <= PDRT_LOG_DEBUG);
  expect(*settings->backend.name.text);
  pdrt_setting shown[PDRT_SETTING_COUNT];
  for (size_t i = 0; i < PDRT_SETTING_COUNT; i++) {
    pdrt_setting_info info = pdrt_settings_describe(settings, i);
    shown[i] = (pdrt_setting){info.name, info.value};
  }
  pdrt_settings again;
  assert_ok(pdrt_settings_read(shown, PDRT_SETTING_COUNT, &again));
  expect_same(settings, &again);
  pdrt_settings_destroy(&again);
}

/* An accepted count is what its digits and unit say, worked out here in 128 bits. */
static void check_bytes(const char *text) {
  uint64_t bytes;
  if (pdrt_parse_bytes(text, &bytes) != PDRT_OK) return;
  wide digits = 0, scale = 1, unit = 1;
  bool is_fraction = false;
  for (; *text && !isalpha((unsigned char)*text); text++) {
    is_fraction |= *text == '.';
    if (!isdigit((unsigned char)*text)) continue;
    digits = 10 * digits + (wide)(*text - '0');
    if (is_fraction) scale *= 10;
    if ((digits | scale) >> 80) return;
  }
  for (const char *prefix = "kmgt"; *text && strchr(prefix, tolower(*text)); prefix++) {
    unit *= tolower(text[1]) == 'i' ? 1024 : 1000;
    if (*prefix == tolower(*text)) break;
  }
  expect(digits * unit / scale == bytes);
}

void fuzz_one(char *text, size_t size) {
  (void)size;
  char *lines = strdup(text), *unread = lines;
  char *variables[MOST_LINES + 1] = {0};
  pdrt_setting overrides[MOST_LINES];
  size_t count = 0;
  for (char *line; count < MOST_LINES && (line = strsep(&text, "\n"));) {
    char *variable = strsep(&unread, "\n");
    const char *name = strsep(&line, "=");
    if (!line) continue;
    check_bytes(line);
    /* The last override wins, and the first variable. */
    variables[MOST_LINES - 1 - count] = variable;
    overrides[count++] = (pdrt_setting){name, line};
  }

  pdrt_settings from_host, from_environment;
  pdrt_status status = pdrt_settings_read(overrides, count, &from_host);
  bool is_unknown = status != PDRT_OK && strstr(pdrt_last_error(), "there is no setting");
  if (status != PDRT_OK) expect_refusal(status, is_unknown ? "" : ", from the host's options: ");
  char **own = environ;
  environ = variables + MOST_LINES - count;
  pdrt_status other = pdrt_settings_read(NULL, 0, &from_environment);
  environ = own;
  expect(other == status || is_unknown);
  if (other != PDRT_OK) expect_refusal(other, ", from the environment: ");
  if (status == PDRT_OK) {
    expect_same(&from_host, &from_environment);
    check_accepted(&from_host);
    pdrt_settings_destroy(&from_host);
  }
  if (other == PDRT_OK) pdrt_settings_destroy(&from_environment);
  free(lines);
}

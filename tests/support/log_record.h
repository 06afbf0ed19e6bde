/* A log sink that keeps what it is sent. Not thread-safe. */
#ifndef PDRT_TESTS_SUPPORT_LOG_RECORD_H
#define PDRT_TESTS_SUPPORT_LOG_RECORD_H

#include <pdrt/settings.h>
#include <stdio.h>
#include <string.h>

/* A line for each message, such as "warning: the message". */
typedef struct log_record {
  char text[8192];
} log_record;

static inline void log_record_append(void *user, pdrt_log_level level, const char *message) {
  log_record *record = user;
  size_t length = strlen(record->text);
  snprintf(record->text + length, sizeof record->text - length, "%s: %s\n",
           pdrt_log_level_name(level), message);
}

#endif

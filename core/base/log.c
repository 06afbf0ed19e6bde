#include "base/log.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

const char *pdrt_log_level_name(pdrt_log_level level) {
  static const char *const names[] = {[PDRT_LOG_OFF] = "off",
                                      [PDRT_LOG_ERROR] = "error",
                                      [PDRT_LOG_WARNING] = "warning",
                                      [PDRT_LOG_INFO] = "info",
                                      [PDRT_LOG_DEBUG] = "debug"};
  return level >= PDRT_LOG_OFF && level <= PDRT_LOG_DEBUG ? names[level] : "unknown";
}

static void write_to_stderr(void *user, pdrt_log_level level, const char *message) {
  (void)user;
  fprintf(stderr, "pdrt: %s: %s\n", pdrt_log_level_name(level), message);
}

pdrt_log pdrt_log_make(pdrt_log_level level, pdrt_log_sink sink, void *user) {
  if (!level) level = sink ? PDRT_LOG_WARNING : PDRT_LOG_OFF;
  return (pdrt_log){.level = level, .sink = sink ? sink : write_to_stderr, .user = user};
}

void pdrt_log_write_list(const pdrt_log *log, pdrt_log_level level, const char *format,
                         va_list arguments) {
  if (level <= PDRT_LOG_OFF || level > log->level) return;
  char message[PDRT_ERROR_CAPACITY];
  pdrt_text text = pdrt_text_start(message, sizeof message);
  pdrt_text_print_list(&text, format, arguments);
  /* The sink may call pdrt and fail. */
  char error[PDRT_ERROR_CAPACITY];
  snprintf(error, sizeof error, "%s", pdrt_last_error());
  log->sink(log->user, level, message);
  (pdrt_fail)(PDRT_OK, "%s", error);
}

void pdrt_log_write(const pdrt_log *log, pdrt_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pdrt_log_write_list(log, level, format, arguments);
  va_end(arguments);
}

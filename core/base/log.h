/* A runtime's log. Writing to it leaves the thread's error message alone. */
#ifndef PDRT_BASE_LOG_H
#define PDRT_BASE_LOG_H

#include <pdrt/settings.h>
#include <stdarg.h>

/* Constant once made. The sink is the host's code, so hold no lock while writing. */
typedef struct pdrt_log {
  pdrt_log_level level;
  pdrt_log_sink sink;
  void *user;
} pdrt_log;

/* `level` is 0 where nobody asked for one: a sink then gets warnings and errors, and without a sink
 * the log is off. A NULL sink means standard error. */
pdrt_log pdrt_log_make(pdrt_log_level level, pdrt_log_sink sink, void *user);

/* A message is cut at PDRT_ERROR_CAPACITY bytes. */
void pdrt_log_write(const pdrt_log *log, pdrt_log_level level, const char *format, ...)
    PDRT_PRINTF(3, 4);
void pdrt_log_write_list(const pdrt_log *log, pdrt_log_level level, const char *format,
                         va_list arguments) PDRT_PRINTF(3, 0);

#endif

/* Settings: named values that the host or the environment gives to a runtime. */
#ifndef PDRT_SETTINGS_H
#define PDRT_SETTINGS_H

#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

/* A setting as its environment variable would hold it, such as {"PDRT_THREADS", "4"}. A NULL or
 * empty value means the default, whatever the environment says. */
typedef struct pdrt_setting {
  const char *name;
  const char *value;
} pdrt_setting;

typedef enum pdrt_setting_source {
  PDRT_SETTING_DEFAULT,
  PDRT_SETTING_ENVIRONMENT,
  PDRT_SETTING_HOST
} pdrt_setting_source;

typedef struct pdrt_setting_info {
  size_t struct_size;
  const char *name;
  const char *description;
  const char *default_value; /* NULL where no single value stands for the default */
  const char *value;         /* in force: what was given, or else `default_value` */
  pdrt_setting_source source;
} pdrt_setting_info;

PDRT_API size_t pdrt_setting_count(void);

/* Reads a count such as "4096", "512MiB" or "1.5 GB", whatever the locale. The units are B, kB, MB,
 * GB and TB (powers of 1000) and KiB, MiB, GiB and TiB (powers of 1024), in any case. A fraction
 * needs a unit above B, and rounds down to whole bytes. Fails with PDRT_INVALID_ARGUMENT, also for
 * a count that 64 bits cannot hold. */
PDRT_API pdrt_status pdrt_parse_bytes(const char *text, uint64_t *out_bytes);

/* Receives one line of the log, without a newline. It may be called from any thread, and from
 * several at once. */
typedef void (*pdrt_log_sink)(void *user, pdrt_log_level level, const char *message);

/* As PDRT_LOG spells it, such as "warning". */
PDRT_API const char *pdrt_log_level_name(pdrt_log_level level);

PDRT_END_DECLARATIONS

#endif

/* The syntax of one plugins.conf or drop-in. */
#ifndef PDRT_PLUGIN_CONF_FILE_H
#define PDRT_PLUGIN_CONF_FILE_H

#include "base/error.h"

enum { PDRT_CONF_MAX_FILE_BYTES = 1 << 20, PDRT_CONF_MAX_KEY_BYTES = 63 };

/* The section and key are trimmed and in lower case. The value has lost its quotes and comment. */
typedef pdrt_status (*pdrt_conf_visitor)(void *user, const char *section, const char *key,
                                         const char *value);

/* Visits each key in order, up to the first failure, whose message gains the file and the line. */
pdrt_status pdrt_conf_file_read(const char *path, pdrt_conf_visitor visit, void *user);

#endif

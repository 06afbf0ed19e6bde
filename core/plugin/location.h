/* Paths that do not depend on the working directory. */
#ifndef PDRT_PLUGIN_LOCATION_H
#define PDRT_PLUGIN_LOCATION_H

#include <limits.h>

#include "base/error.h"

typedef struct pdrt_path {
  char text[PATH_MAX];
} pdrt_path;

/* pdrt/plugins.conf beside the file that holds the core, with links to that file followed. It need
 * not exist. NULL where the place is unknown or cannot be trusted. */
const char *pdrt_installed_conf(void);

/* `path` if it is absolute, and otherwise that path from the folder of `file`. */
pdrt_status pdrt_path_beside(const char *file, const char *path, pdrt_path *out_path);

/* `path` if it is absolute, and otherwise that path from the working directory of this moment. */
pdrt_status pdrt_path_absolute(const char *path, pdrt_path *out_path);

pdrt_status pdrt_path_print(pdrt_path *out_path, const char *format, ...) PDRT_PRINTF(2, 3);

#endif

/* Loading a plugin's file. */
#ifndef PDRT_PLUGIN_LIBRARY_H
#define PDRT_PLUGIN_LIBRARY_H

#include <pdrt/backend.h>

/* Loads the file at the absolute `path` and accepts its table. An accepted plugin stays loaded.
 * Fails with PDRT_NOT_INSTALLED, PDRT_BAD_PLUGIN, or PDRT_NO_DRIVER where a library that the plugin
 * needs is missing. A `driver` that is not NULL narrows that to libraries with it in their name. */
pdrt_status pdrt_library_load(const char *path, const char *driver, pdrt_backend *out_table);

#endif

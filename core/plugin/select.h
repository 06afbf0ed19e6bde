/* From a selector to an open device, in two steps, so that the caller can share a device that is
 * already open. Both call plugins and the log's sink: hold no lock. */
#ifndef PDRT_PLUGIN_SELECT_H
#define PDRT_PLUGIN_SELECT_H

#include "plugin/registry.h"

/* Two choices are of one device if their `plugin` and `index` are equal. */
typedef struct pdrt_choice {
  pdrt_plugin *plugin;
  uint32_t index;
  bool automatic;
} pdrt_choice;

/* Finds the device that `selector`, or for NULL the setting PDRT_BACKEND, names. "auto" is the
 * backend that it last opened, and before that the first by priority that has a device. */
pdrt_status pdrt_select_resolve(pdrt_registry *registry, const char *selector,
                                pdrt_choice *out_choice);

/* Opens the choice, as pdrt_plugin_open does. An automatic one that fails to start is logged and
 * moves to the next backend, so `*choice` may change, and to a device that the caller has open. */
pdrt_status pdrt_select_open(pdrt_registry *registry, pdrt_choice *choice,
                             pdrt_context *out_context);

#endif

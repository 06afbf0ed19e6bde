/* One backend of one runtime. Each failure here names the backend and gives the remedy. */
#ifndef PDRT_PLUGIN_PLUGIN_H
#define PDRT_PLUGIN_PLUGIN_H

#include <stdatomic.h>

#include "base/log.h"
#include "base/settings.h"
#include "plugin/conf.h"
#include "plugin/context.h"

/* Constant, but for `table`, which is set once. */
typedef struct pdrt_plugin {
  pdrt_backend_host host;
  pdrt_backend_name name;
  int32_t priority;
  char *library;                    /* absolute, or NULL */
  const pdrt_conf_section *section; /* or NULL */
  const pdrt_settings *settings;
  const pdrt_log *log;
  _Atomic(pdrt_backend *) table; /* NULL until it is loaded */
} pdrt_plugin;

typedef struct pdrt_plugin_recipe {
  pdrt_backend_name name;
  int32_t priority;
  const char *library;       /* copied */
  const pdrt_backend *table; /* accepted already, and copied; NULL loads `library` on first use */
  const pdrt_conf_section *section;
} pdrt_plugin_recipe;

/* The section, the settings and the log outlive the plugin. */
pdrt_status pdrt_plugin_create(const pdrt_plugin_recipe *recipe, const pdrt_settings *settings,
                               const pdrt_log *log, pdrt_plugin **out_plugin);
void pdrt_plugin_destroy(pdrt_plugin *plugin);

/* A failure is not remembered, so a later call finds a plugin that was installed meanwhile. */
pdrt_status pdrt_plugin_load(pdrt_plugin *plugin, const pdrt_backend **out_table);

/* Each of these loads the plugin. Having no devices is PDRT_NO_DEVICE. */
pdrt_status pdrt_plugin_count_devices(pdrt_plugin *plugin, uint32_t *out_count);
pdrt_status pdrt_plugin_check_index(pdrt_plugin *plugin, uint32_t index);
pdrt_status pdrt_plugin_describe(pdrt_plugin *plugin, uint32_t index, pdrt_device_info *out_info);
/* Fills all of the context but its owner. Close it with table.device_close(handle). */
pdrt_status pdrt_plugin_open(pdrt_plugin *plugin, uint32_t index, pdrt_context *out_context);

#endif

/* The backends that one runtime knows, from plugins.conf and from the host. Thread-safe. */
#ifndef PDRT_PLUGIN_REGISTRY_H
#define PDRT_PLUGIN_REGISTRY_H

#include <pthread.h>

#include "base/fork.h"
#include "plugin/plugin.h"

typedef struct pdrt_plugin_list {
  pdrt_plugin **items;
  size_t count, capacity;
} pdrt_plugin_list;

/* A plugin lasts as long as its registry, so pointers to it need no lock. */
typedef struct pdrt_registry {
  const pdrt_settings *settings;
  const pdrt_log *log;
  pdrt_conf conf;
  pdrt_fork_guard fork_guard;
  pthread_mutex_t mutex;            /* guards the two lists; no other lock is taken under it */
  pdrt_plugin_list ranked;          /* by falling priority, then in order of arrival */
  pdrt_plugin_list replaced;        /* by the host's own */
  _Atomic(pdrt_plugin *) automatic; /* what "auto" opened last, or NULL */
} pdrt_registry;

/* Reads plugins.conf and loads nothing. The settings and the log outlive the registry. */
pdrt_status pdrt_registry_create(const pdrt_settings *settings, const pdrt_log *log,
                                 pdrt_registry **out_registry);
/* Every device has been closed. NULL does nothing. */
void pdrt_registry_destroy(pdrt_registry *registry);

/* Adds a table that has been accepted, as pdrt_runtime_add_backend describes. `library` is the file
 * that it came from, or NULL. */
pdrt_status pdrt_registry_add(pdrt_registry *registry, const char *name, const pdrt_backend *table,
                              const char *library, int32_t priority, pdrt_plugin **out_plugin);

/* Fails with PDRT_NOT_FOUND and a message that lists the names. */
pdrt_status pdrt_registry_find(pdrt_registry *registry, const char *name, pdrt_plugin **out_plugin);

size_t pdrt_registry_count(pdrt_registry *registry);
/* In order of priority. NULL past the end. */
pdrt_plugin *pdrt_registry_at(pdrt_registry *registry, size_t position);

/* Where backends are configured, for messages. */
const char *pdrt_registry_conf_path(const pdrt_registry *registry);

#endif

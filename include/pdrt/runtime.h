/* The runtime: settings, a log and the backends that it knows. All other state hangs from one, and
 * several can live in a process. Text that a runtime hands out lasts as long as the runtime.
 *
 * A selector names a device: "name", "name:index" or "auto". NULL means the setting PDRT_BACKEND.
 * A named backend never falls back to another. "auto" is device 0 of the first backend, by
 * priority, that has a device and starts; once it has chosen, it keeps to its choice.
 *
 * A backend that cannot be used fails with one of these, and a message that gives the remedy:
 * PDRT_NOT_FOUND (no such name), PDRT_NOT_INSTALLED, PDRT_BAD_PLUGIN, PDRT_NO_DRIVER,
 * PDRT_NO_DEVICE or PDRT_DEVICE_ERROR. */
#ifndef PDRT_RUNTIME_H
#define PDRT_RUNTIME_H

#include <pdrt/backend.h>
#include <pdrt/settings.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_runtime pdrt_runtime;

typedef struct pdrt_runtime_options {
  size_t struct_size;
  const pdrt_setting *settings; /* these beat the environment, and are copied */
  size_t setting_count;
  /* Gets warnings and errors, or what PDRT_LOG asks for. Without it, the log goes to standard
   * error if PDRT_LOG is set, and otherwise nowhere. */
  pdrt_log_sink log;
  void *log_user;
} pdrt_runtime_options;

/* Reads the settings and plugins.conf, but loads no plugin. Fails for an unknown or bad setting,
 * for a plugins.conf that does not parse, and for a PDRT_TRACE that cannot be written. */
PDRT_API pdrt_status pdrt_runtime_create(const pdrt_runtime_options *options,
                                         pdrt_runtime **out_runtime);
PDRT_API void pdrt_runtime_retain(pdrt_runtime *runtime);
PDRT_API void pdrt_runtime_release(pdrt_runtime *runtime);

/* Describes the setting at `position`, which is below pdrt_setting_count(). */
PDRT_API pdrt_status pdrt_runtime_describe_setting(pdrt_runtime *runtime, size_t position,
                                                   pdrt_setting_info *out_info);

/* Adds a backend that the host linked in. A NULL `name` means the table's own. It takes the place
 * of a plugins.conf backend of that name and inherits its keys. Fails with PDRT_ALREADY_EXISTS if
 * that one has been loaded, or if the host added the name before. */
PDRT_API pdrt_status pdrt_runtime_add_backend(pdrt_runtime *runtime, const char *name,
                                              const pdrt_backend *table, int32_t priority);

/* Loads the plugin at `path` and adds its table likewise. `out_name`, which may be NULL, receives
 * the name that selects it. */
PDRT_API pdrt_status pdrt_runtime_add_plugin(pdrt_runtime *runtime, const char *name,
                                             const char *path, int32_t priority,
                                             const char **out_name);

typedef struct pdrt_backend_info {
  size_t struct_size;
  const char *name;
  const char *library; /* an absolute path, or NULL for a table that the host linked in */
  int32_t priority;
} pdrt_backend_info;

/* Backends are listed from the highest priority down. Listing loads nothing. */
PDRT_API size_t pdrt_runtime_backend_count(pdrt_runtime *runtime);
PDRT_API pdrt_status pdrt_runtime_describe_backend(pdrt_runtime *runtime, size_t position,
                                                   pdrt_backend_info *out_info);

/* Loads the backend and counts its devices, of which there is at least one. Otherwise the status
 * is the backend's state, and pdrt_last_error the reason. */
PDRT_API pdrt_status pdrt_runtime_device_count(pdrt_runtime *runtime, const char *backend,
                                               uint32_t *out_count);
PDRT_API pdrt_status pdrt_runtime_describe_device(pdrt_runtime *runtime, const char *backend,
                                                  uint32_t index, pdrt_device_info *out_info);

/* Says which device opening `selector` would give. It starts the device to find out. */
PDRT_API pdrt_status pdrt_runtime_select(pdrt_runtime *runtime, const char *selector,
                                         const char **out_backend, uint32_t *out_index);

/* Loads a backend for a caller that drives its table directly, such as a conformance check. The
 * table has this version's size, with NULL for what the plugin lacks. Both results last as long as
 * the runtime. */
PDRT_API pdrt_status pdrt_runtime_backend_table(pdrt_runtime *runtime, const char *backend,
                                                const pdrt_backend **out_table,
                                                const pdrt_backend_host **out_host);

PDRT_END_DECLARATIONS

#endif

#include "plugin/plugin.h"

#include <stdio.h>

#include "base/host_memory.h"
#include "plugin/library.h"

enum { MIN_ALIGNMENT = 64 };

static const pdrt_plugin *plugin_of(const pdrt_backend_host *host) {
  return PDRT_CONTAINER_OF(host, const pdrt_plugin, host);
}

PDRT_PRINTF(3, 4)
static void lend_log(const pdrt_backend_host *host, pdrt_log_level level, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pdrt_log_write_list(plugin_of(host)->log, level, format, arguments);
  va_end(arguments);
}

static const char *lend_option(const pdrt_backend_host *host, const char *key) {
  return pdrt_conf_value(plugin_of(host)->section, key);
}

static const char *lend_setting(const pdrt_backend_host *host, const char *name) {
  return pdrt_settings_given(plugin_of(host)->settings, name);
}

/* Threads that load at the same time get equal tables, and the first to publish wins. */
static pdrt_status publish_table(pdrt_plugin *plugin, const pdrt_backend *table) {
  pdrt_backend *copy = PDRT_NEW(pdrt_backend);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  *copy = *table;
  pdrt_backend *none = NULL;
  if (!atomic_compare_exchange_strong(&plugin->table, &none, copy)) pdrt_host_free(copy);
  return PDRT_OK;
}

pdrt_status pdrt_plugin_create(const pdrt_plugin_recipe *recipe, const pdrt_settings *settings,
                               const pdrt_log *log, pdrt_plugin **out_plugin) {
  pdrt_plugin *plugin = PDRT_NEW(pdrt_plugin);
  if (!plugin) return PDRT_OUT_OF_HOST_MEMORY;
  plugin->host = (pdrt_backend_host){.struct_size = sizeof plugin->host,
                                     .fail = pdrt_fail,
                                     .log = lend_log,
                                     .option = lend_option,
                                     .setting = lend_setting,
                                     .allocate = pdrt_host_allocate,
                                     .free = pdrt_host_free};
  plugin->name = recipe->name;
  plugin->priority = recipe->priority;
  plugin->section = recipe->section;
  plugin->settings = settings;
  plugin->log = log;
  if (recipe->library) plugin->library = pdrt_host_copy_text(recipe->library);
  if ((recipe->library && !plugin->library) ||
      (recipe->table && publish_table(plugin, recipe->table) != PDRT_OK)) {
    pdrt_plugin_destroy(plugin);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  *out_plugin = plugin;
  return PDRT_OK;
}

void pdrt_plugin_destroy(pdrt_plugin *plugin) {
  pdrt_host_free(atomic_load(&plugin->table));
  pdrt_host_free(plugin->library);
  pdrt_host_free(plugin);
}

/* Returns `status`. A failure's message gains the backend's state and the remedy. */
static pdrt_status explained(const pdrt_plugin *plugin, pdrt_status status) {
  if (status == PDRT_OK) return PDRT_OK;
  static const struct {
    pdrt_status status;
    const char *state, *hint_key, *remedy;
  } cases[] = {
      {PDRT_NOT_INSTALLED, "is not installed", "install_hint",
       "Install the plugin, or correct its library in plugins.conf"},
      {PDRT_BAD_PLUGIN, "was refused", NULL,
       "Reinstall the plugin and what it needs, or rebuild it for this pdrt"},
      {PDRT_NO_DRIVER, "has no driver", "driver_hint", "Install or update the driver"},
      {PDRT_NO_DEVICE, "has no device", "device_hint",
       "Check that one is attached and visible to this process, or choose another backend"},
  };
  const char *name = plugin->name.text;
  for (size_t i = 0; i < PDRT_COUNT_OF(cases); i++) {
    if (cases[i].status != status) continue;
    const char *hint = cases[i].hint_key ? lend_option(&plugin->host, cases[i].hint_key) : NULL;
    return pdrt_fail(status, "backend '%s' %s (%s). %s", name, cases[i].state, pdrt_last_error(),
                     hint && *hint ? hint : cases[i].remedy);
  }
  return pdrt_fail(status, "backend '%s' failed to start: %s", name, pdrt_last_error());
}

static pdrt_status load(pdrt_plugin *plugin) {
  if (!plugin->library) return pdrt_fail(PDRT_NOT_INSTALLED, "its section names no library");
  pdrt_backend table;
  PDRT_TRY(pdrt_library_load(plugin->library, pdrt_conf_value(plugin->section, "driver"), &table));
  pdrt_log_write(plugin->log, PDRT_LOG_DEBUG, "loaded %s", plugin->library);
  return publish_table(plugin, &table);
}

pdrt_status pdrt_plugin_load(pdrt_plugin *plugin, const pdrt_backend **out_table) {
  if (!atomic_load(&plugin->table)) PDRT_TRY(explained(plugin, load(plugin)));
  *out_table = atomic_load(&plugin->table);
  return PDRT_OK;
}

pdrt_status pdrt_plugin_count_devices(pdrt_plugin *plugin, uint32_t *out_count) {
  const pdrt_backend *table;
  PDRT_TRY(pdrt_plugin_load(plugin, &table));
  uint32_t count = 0;
  pdrt_status status = table->device_count(&plugin->host, &count);
  if (status == PDRT_OK && count == 0) status = pdrt_fail(PDRT_NO_DEVICE, "its driver finds none");
  PDRT_TRY(explained(plugin, status));
  *out_count = count;
  return PDRT_OK;
}

pdrt_status pdrt_plugin_check_index(pdrt_plugin *plugin, uint32_t index) {
  uint32_t count;
  PDRT_TRY(pdrt_plugin_count_devices(plugin, &count));
  if (index < count) return PDRT_OK;
  const char *name = plugin->name.text;
  return pdrt_fail(PDRT_NO_DEVICE, "backend '%s' has no device %u, only %u. Use %s:%u%s", name,
                   index, count, name, count - 1, count > 1 ? " or a lower index" : "");
}

static bool is_power_of_two(size_t value) {
  return value && !(value & (value - 1));
}

/* The allocator's arithmetic rests on these. */
static pdrt_status check_description(const pdrt_device_info *info) {
  if (!is_power_of_two(info->alignment) || info->alignment < MIN_ALIGNMENT) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "its alignment, %zu, is not a power of two of at least %d",
                     info->alignment, MIN_ALIGNMENT);
  }
  if (info->page_bytes && !is_power_of_two(info->page_bytes)) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "its page size, %zu, is not a power of two",
                     info->page_bytes);
  }
  return PDRT_OK;
}

pdrt_status pdrt_plugin_describe(pdrt_plugin *plugin, uint32_t index, pdrt_device_info *out_info) {
  PDRT_TRY(pdrt_plugin_check_index(plugin, index));
  const pdrt_backend *table = atomic_load(&plugin->table);
  pdrt_device_info info = {.struct_size = sizeof info};
  PDRT_TRY(explained(plugin, table->device_describe(&plugin->host, index, &info)));
  PDRT_TRY(explained(plugin, check_description(&info)));
  info.struct_size = sizeof info;
  info.name[sizeof info.name - 1] = '\0';
  info.architecture[sizeof info.architecture - 1] = '\0';
  if (!table->range_reserve) info.page_bytes = 0;
  *out_info = info;
  return PDRT_OK;
}

pdrt_status pdrt_plugin_open(pdrt_plugin *plugin, uint32_t index, pdrt_context *out_context) {
  pdrt_context context = {.backend_name = plugin->name.text, .index = index};
  PDRT_TRY(pdrt_plugin_describe(plugin, index, &context.info));
  context.table = *atomic_load(&plugin->table);
  PDRT_TRY(explained(plugin, context.table.device_open(&plugin->host, index, &context.handle)));
  snprintf(context.label, sizeof context.label, "%s:%u", plugin->name.text, index);
  pdrt_log_write(plugin->log, PDRT_LOG_INFO, "opened %s (%s)", context.label, context.info.name);
  *out_context = context;
  return PDRT_OK;
}

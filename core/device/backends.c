/* The public calls that add, list and choose a runtime's backends. */
#include "device/runtime.h"
#include "plugin/library.h"
#include "plugin/location.h"
#include "plugin/select.h"
#include "plugin/table.h"

pdrt_status pdrt_runtime_add_backend(pdrt_runtime *runtime, const char *name,
                                     const pdrt_backend *table, int32_t priority) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(table);
  pdrt_backend accepted;
  if (pdrt_table_accept(table, &accepted) != PDRT_OK) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "the host's backend was refused: %s", pdrt_last_error());
  }
  return pdrt_registry_add(runtime->registry, name, &accepted, NULL, priority, NULL);
}

pdrt_status pdrt_runtime_add_plugin(pdrt_runtime *runtime, const char *name, const char *path,
                                    int32_t priority, const char **out_name) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(path);
  pdrt_path library;
  PDRT_TRY(pdrt_path_absolute(path, &library));
  pdrt_backend table;
  PDRT_TRY(pdrt_library_load(library.text, NULL, &table));
  pdrt_plugin *plugin;
  PDRT_TRY(pdrt_registry_add(runtime->registry, name, &table, library.text, priority, &plugin));
  if (out_name) *out_name = plugin->name.text;
  return PDRT_OK;
}

size_t pdrt_runtime_backend_count(pdrt_runtime *runtime) {
  return runtime ? pdrt_registry_count(runtime->registry) : 0;
}

pdrt_status pdrt_runtime_describe_backend(pdrt_runtime *runtime, size_t position,
                                          pdrt_backend_info *out_info) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(out_info);
  const pdrt_plugin *plugin = pdrt_registry_at(runtime->registry, position);
  if (!plugin) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no backend %zu among %zu", position,
                     pdrt_registry_count(runtime->registry));
  }
  pdrt_backend_info info = {
      .name = plugin->name.text, .library = plugin->library, .priority = plugin->priority};
  return pdrt_options_write("pdrt_backend_info", &info, sizeof info, out_info);
}

pdrt_status pdrt_runtime_device_count(pdrt_runtime *runtime, const char *backend,
                                      uint32_t *out_count) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(backend);
  PDRT_REQUIRE(out_count);
  pdrt_plugin *plugin;
  PDRT_TRY(pdrt_registry_find(runtime->registry, backend, &plugin));
  return pdrt_plugin_count_devices(plugin, out_count);
}

pdrt_status pdrt_runtime_describe_device(pdrt_runtime *runtime, const char *backend, uint32_t index,
                                         pdrt_device_info *out_info) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(backend);
  PDRT_REQUIRE(out_info);
  pdrt_plugin *plugin;
  PDRT_TRY(pdrt_registry_find(runtime->registry, backend, &plugin));
  pdrt_device_info info;
  PDRT_TRY(pdrt_plugin_describe(plugin, index, &info));
  return pdrt_options_write("pdrt_device_info", &info, sizeof info, out_info);
}

pdrt_status pdrt_runtime_select(pdrt_runtime *runtime, const char *selector,
                                const char **out_backend, uint32_t *out_index) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(out_backend);
  PDRT_REQUIRE(out_index);
  pdrt_choice choice;
  PDRT_TRY(pdrt_select_resolve(runtime->registry, selector, &choice));
  pdrt_context context;
  PDRT_TRY(pdrt_select_open(runtime->registry, &choice, &context));
  context.table.device_close(context.handle);
  *out_backend = context.backend_name;
  *out_index = context.index;
  return PDRT_OK;
}

pdrt_status pdrt_runtime_backend_table(pdrt_runtime *runtime, const char *backend,
                                       const pdrt_backend **out_table,
                                       const pdrt_backend_host **out_host) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(backend);
  PDRT_REQUIRE(out_table);
  PDRT_REQUIRE(out_host);
  pdrt_plugin *plugin;
  PDRT_TRY(pdrt_registry_find(runtime->registry, backend, &plugin));
  PDRT_TRY(pdrt_plugin_load(plugin, out_table));
  *out_host = &plugin->host;
  return PDRT_OK;
}

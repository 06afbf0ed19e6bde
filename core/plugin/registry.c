#include "plugin/registry.h"

#include <string.h>

#include "base/host_memory.h"
#include "base/text.h"

static pdrt_status make_room(pdrt_plugin_list *list) {
  return PDRT_RESERVE(list->items, list->capacity, list->count + 1);
}

/* The list's count for an unknown name. */
static size_t position_of(const pdrt_plugin_list *list, const char *name) {
  size_t position = 0;
  while (position < list->count && strcmp(list->items[position]->name.text, name) != 0) position++;
  return position;
}

static pdrt_status replace_at(pdrt_registry *registry, size_t position) {
  pdrt_plugin_list *ranked = &registry->ranked;
  pdrt_plugin *old = ranked->items[position];
  if (atomic_load(&old->table)) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "a backend named '%s' is already loaded", old->name.text);
  }
  PDRT_TRY(make_room(&registry->replaced));
  registry->replaced.items[registry->replaced.count++] = old;
  ranked->count--;
  for (size_t i = position; i < ranked->count; i++) ranked->items[i] = ranked->items[i + 1];
  return PDRT_OK;
}

static pdrt_status rank(pdrt_registry *registry, pdrt_plugin *plugin) {
  pdrt_plugin_list *ranked = &registry->ranked;
  PDRT_TRY(make_room(ranked));
  size_t position = position_of(ranked, plugin->name.text);
  if (position < ranked->count) PDRT_TRY(replace_at(registry, position));
  position = ranked->count++;
  for (; position > 0 && ranked->items[position - 1]->priority < plugin->priority; position--) {
    ranked->items[position] = ranked->items[position - 1];
  }
  ranked->items[position] = plugin;
  return PDRT_OK;
}

static pdrt_status add(pdrt_registry *registry, const pdrt_plugin_recipe *recipe,
                       pdrt_plugin **out_plugin) {
  pdrt_plugin *plugin;
  PDRT_TRY(pdrt_plugin_create(recipe, registry->settings, registry->log, &plugin));
  pthread_mutex_lock(&registry->mutex);
  pdrt_status status = rank(registry, plugin);
  pthread_mutex_unlock(&registry->mutex);
  if (status != PDRT_OK) {
    pdrt_plugin_destroy(plugin);
  } else if (out_plugin) {
    *out_plugin = plugin;
  }
  return status;
}

static pdrt_status add_configured(pdrt_registry *registry) {
  PDRT_TRY(pdrt_conf_read(registry->settings->plugins_conf, &registry->conf));
  for (size_t i = 0; i < registry->conf.section_count; i++) {
    const pdrt_conf_section *section = &registry->conf.sections[i];
    pdrt_plugin_recipe recipe = {.name = section->name,
                                 .priority = section->priority,
                                 .library = pdrt_conf_value(section, "library"),
                                 .section = section};
    PDRT_TRY(add(registry, &recipe, NULL));
  }
  return PDRT_OK;
}

pdrt_status pdrt_registry_create(const pdrt_settings *settings, const pdrt_log *log,
                                 pdrt_registry **out_registry) {
  pdrt_registry *registry = PDRT_NEW(pdrt_registry);
  if (!registry) return PDRT_OUT_OF_HOST_MEMORY;
  *registry = (pdrt_registry){.settings = settings, .log = log};
  pdrt_fork_guard_init(&registry->fork_guard, &registry->mutex, PDRT_LOCK_LEAF, NULL);
  pdrt_status status = add_configured(registry);
  if (status != PDRT_OK) {
    pdrt_registry_destroy(registry);
    return status;
  }
  *out_registry = registry;
  return PDRT_OK;
}

static void destroy_list(pdrt_plugin_list *list) {
  for (size_t i = 0; i < list->count; i++) pdrt_plugin_destroy(list->items[i]);
  pdrt_host_free(list->items);
}

void pdrt_registry_destroy(pdrt_registry *registry) {
  if (!registry) return;
  destroy_list(&registry->ranked);
  destroy_list(&registry->replaced);
  pdrt_conf_destroy(&registry->conf);
  pdrt_fork_guard_destroy(&registry->fork_guard);
  pdrt_host_free(registry);
}

pdrt_status pdrt_registry_add(pdrt_registry *registry, const char *name, const pdrt_backend *table,
                              const char *library, int32_t priority, pdrt_plugin **out_plugin) {
  pdrt_plugin_recipe recipe = {.priority = priority, .library = library, .table = table};
  PDRT_TRY(pdrt_parse_backend_name(name ? name : table->name, &recipe.name));
  recipe.section = pdrt_conf_find(&registry->conf, recipe.name.text);
  return add(registry, &recipe, out_plugin);
}

static pdrt_status fail_unknown(pdrt_registry *registry, const char *name) {
  char names[PDRT_ERROR_CAPACITY / 2];
  pdrt_text text = pdrt_text_start(names, sizeof names);
  const pdrt_plugin *plugin;
  for (size_t i = 0; (plugin = pdrt_registry_at(registry, i)); i++) {
    pdrt_text_print(&text, "%s, ", plugin->name.text);
  }
  return pdrt_fail(PDRT_NOT_FOUND, "backend '%s' is unknown. %s%s%s it to %s", name,
                   text.length ? "Choose one of " : "", names, text.length ? "or add" : "Add",
                   pdrt_registry_conf_path(registry));
}

pdrt_status pdrt_registry_find(pdrt_registry *registry, const char *name,
                               pdrt_plugin **out_plugin) {
  pdrt_backend_name plain;
  PDRT_TRY(pdrt_parse_backend_name(name, &plain));
  pthread_mutex_lock(&registry->mutex);
  size_t position = position_of(&registry->ranked, plain.text);
  pdrt_plugin *plugin = position < registry->ranked.count ? registry->ranked.items[position] : NULL;
  pthread_mutex_unlock(&registry->mutex);
  if (!plugin) return fail_unknown(registry, plain.text);
  *out_plugin = plugin;
  return PDRT_OK;
}

size_t pdrt_registry_count(pdrt_registry *registry) {
  pthread_mutex_lock(&registry->mutex);
  size_t count = registry->ranked.count;
  pthread_mutex_unlock(&registry->mutex);
  return count;
}

pdrt_plugin *pdrt_registry_at(pdrt_registry *registry, size_t position) {
  pthread_mutex_lock(&registry->mutex);
  pdrt_plugin *plugin = position < registry->ranked.count ? registry->ranked.items[position] : NULL;
  pthread_mutex_unlock(&registry->mutex);
  return plugin;
}

const char *pdrt_registry_conf_path(const pdrt_registry *registry) {
  return registry->conf.path ? registry->conf.path : "a file that PDRT_PLUGINS_CONF names";
}

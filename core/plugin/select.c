#include "plugin/select.h"

#include "base/text.h"

/* A walk down the priorities, with the reasons for passing each backend over. */
typedef struct search {
  pdrt_registry *registry;
  size_t position;
  pdrt_text reasons;
  char buffer[PDRT_ERROR_CAPACITY];
} search;

static void start_search(search *walk, pdrt_registry *registry) {
  walk->registry = registry;
  walk->position = 0;
  walk->reasons = pdrt_text_start(walk->buffer, sizeof walk->buffer);
}

static void keep_reason(search *walk) {
  pdrt_text_print(&walk->reasons, "\n  %s", pdrt_last_error());
}

/* Running out of host memory says nothing about the backend, so it ends the search. */
static pdrt_status pass_over(search *walk, pdrt_status status, bool is_present) {
  if (status == PDRT_OUT_OF_HOST_MEMORY) return status;
  keep_reason(walk);
  pdrt_log_write(walk->registry->log, is_present ? PDRT_LOG_WARNING : PDRT_LOG_INFO,
                 "trying the next backend: %s", pdrt_last_error());
  return PDRT_OK;
}

static bool means_absent(pdrt_status status) {
  return status == PDRT_NOT_INSTALLED || status == PDRT_NO_DRIVER || status == PDRT_NO_DEVICE;
}

static pdrt_status next_with_device(search *walk, pdrt_plugin **out_plugin) {
  pdrt_plugin *plugin;
  while ((plugin = pdrt_registry_at(walk->registry, walk->position++))) {
    pdrt_status status = pdrt_plugin_check_index(plugin, 0);
    if (status == PDRT_OK) {
      *out_plugin = plugin;
      return PDRT_OK;
    }
    PDRT_TRY(pass_over(walk, status, !means_absent(status)));
  }
  if (walk->reasons.length) {
    return pdrt_fail(PDRT_NO_DEVICE, "no backend can be used:%s", walk->buffer);
  }
  return pdrt_fail(PDRT_NO_DEVICE,
                   "no backend is configured. Install pdrt's plugins, or add one to %s",
                   pdrt_registry_conf_path(walk->registry));
}

static pdrt_status resolve_automatic(pdrt_registry *registry, pdrt_plugin **out_plugin) {
  *out_plugin = atomic_load(&registry->automatic);
  if (*out_plugin) return PDRT_OK;
  search walk;
  start_search(&walk, registry);
  return next_with_device(&walk, out_plugin);
}

pdrt_status pdrt_select_resolve(pdrt_registry *registry, const char *selector,
                                pdrt_choice *out_choice) {
  pdrt_selector wanted = registry->settings->backend;
  if (selector) PDRT_TRY(pdrt_parse_selector(selector, &wanted));
  pdrt_choice choice = {.index = wanted.index, .automatic = wanted.automatic};
  if (wanted.automatic) {
    PDRT_TRY(resolve_automatic(registry, &choice.plugin));
  } else {
    PDRT_TRY(pdrt_registry_find(registry, wanted.name.text, &choice.plugin));
    PDRT_TRY(pdrt_plugin_check_index(choice.plugin, choice.index));
  }
  *out_choice = choice;
  return PDRT_OK;
}

/* The backends above `plugin` were logged when it was chosen, so only their reasons are kept. */
static void skip_past(search *walk, const pdrt_plugin *plugin) {
  pdrt_plugin *passed;
  while ((passed = pdrt_registry_at(walk->registry, walk->position++)) && passed != plugin) {
    if (pdrt_plugin_check_index(passed, 0) != PDRT_OK) keep_reason(walk);
  }
}

pdrt_status pdrt_select_open(pdrt_registry *registry, pdrt_choice *choice,
                             pdrt_context *out_context) {
  if (!choice->automatic) return pdrt_plugin_open(choice->plugin, choice->index, out_context);
  pdrt_plugin *plugin = choice->plugin;
  search walk;
  start_search(&walk, registry);
  pdrt_status status;
  while ((status = pdrt_plugin_open(plugin, 0, out_context)) != PDRT_OK) {
    PDRT_TRY(pass_over(&walk, status, true));
    if (walk.position == 0) skip_past(&walk, plugin);
    PDRT_TRY(next_with_device(&walk, &plugin));
  }
  atomic_store(&registry->automatic, plugin);
  choice->plugin = plugin;
  return PDRT_OK;
}

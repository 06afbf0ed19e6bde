#include "device/runtime.h"

#include "base/host_memory.h"

static void destroy(pdrt_ref *ref) {
  pdrt_runtime *runtime = PDRT_CONTAINER_OF(ref, pdrt_runtime, ref);
  pdrt_timeline_destroy(runtime->timeline);
  pdrt_fork_guard_destroy(&runtime->fork_guard);
  pdrt_registry_destroy(runtime->registry);
  pdrt_trace_destroy(runtime->trace);
  pdrt_settings_destroy(&runtime->settings);
  pdrt_host_free(runtime);
}

static pdrt_status start(pdrt_runtime *runtime, const pdrt_runtime_options *options) {
  PDRT_TRY(pdrt_settings_read(options->settings, options->setting_count, &runtime->settings));
  const pdrt_settings *settings = &runtime->settings;
  bool logs_memory = settings->benchmark && !settings->log_level;
  runtime->log = pdrt_log_make(logs_memory ? PDRT_LOG_INFO : settings->log_level, options->log,
                               options->log_user);
  PDRT_TRY(pdrt_timeline_create(&runtime->timeline));
  PDRT_TRY(pdrt_registry_create(settings, &runtime->log, &runtime->registry));
  if (!settings->trace) return PDRT_OK;
  return pdrt_trace_create(settings->trace, &runtime->log, &runtime->trace);
}

pdrt_status pdrt_runtime_create(const pdrt_runtime_options *options, pdrt_runtime **out_runtime) {
  PDRT_REQUIRE(out_runtime);
  pdrt_runtime_options given;
  PDRT_TRY(pdrt_options_read("pdrt_runtime_options", options, &given, sizeof given));
  pdrt_runtime *runtime = PDRT_NEW(pdrt_runtime);
  if (!runtime) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&runtime->ref, destroy);
  pdrt_fork_guard_init(&runtime->fork_guard, &runtime->mutex, PDRT_LOCK_LEAF, NULL);
  pdrt_status status = start(runtime, &given);
  if (status != PDRT_OK) {
    destroy(&runtime->ref);
    return status;
  }
  *out_runtime = runtime;
  return PDRT_OK;
}

void pdrt_runtime_retain(pdrt_runtime *runtime) {
  if (runtime) pdrt_ref_retain(&runtime->ref);
}

void pdrt_runtime_release(pdrt_runtime *runtime) {
  if (runtime) pdrt_ref_release(&runtime->ref);
}

pdrt_status pdrt_runtime_describe_setting(pdrt_runtime *runtime, size_t position,
                                          pdrt_setting_info *out_info) {
  PDRT_REQUIRE(runtime);
  PDRT_REQUIRE(out_info);
  if (position >= PDRT_SETTING_COUNT) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no setting %zu among %d", position,
                     PDRT_SETTING_COUNT);
  }
  pdrt_setting_info info = pdrt_settings_describe(&runtime->settings, position);
  return pdrt_options_write("pdrt_setting_info", &info, sizeof info, out_info);
}

#include "plugin/fixture.h"

pdrt_runtime *runtime;
log_record runtime_log;

int fixture_setup(void **state) {
  test_clear_settings();
  return scratch_setup(state);
}

static void stop(void) {
  pdrt_runtime_release(runtime);
  runtime = NULL;
  runtime_log.text[0] = '\0';
}

int fixture_teardown(void **state) {
  stop();
  return scratch_teardown(state);
}

pdrt_status start_from(const char *conf_path) {
  stop();
  const pdrt_setting settings[] = {{"PDRT_PLUGINS_CONF", conf_path}, {"PDRT_LOG", "info"}};
  pdrt_runtime_options options = {sizeof options, settings, COUNT_OF(settings), log_record_append,
                                  &runtime_log};
  return pdrt_runtime_create(&options, &runtime);
}

pdrt_status start_with(const char *conf_text) {
  return start_from(scratch_write("plugins.conf", conf_text));
}

const char *selected(const char *selector) {
  const char *backend;
  uint32_t index;
  assert_ok(pdrt_runtime_select(runtime, selector, &backend, &index));
  return scratch_text("%s:%u", backend, index);
}

pdrt_status try_selecting(const char *selector) {
  const char *backend;
  uint32_t index;
  return pdrt_runtime_select(runtime, selector, &backend, &index);
}

pdrt_backend_info backend_at(size_t position) {
  pdrt_backend_info info = {.struct_size = sizeof info};
  assert_ok(pdrt_runtime_describe_backend(runtime, position, &info));
  return info;
}

const char *listed_backends(void) {
  const char *list = "";
  for (size_t i = 0; i < pdrt_runtime_backend_count(runtime); i++) {
    pdrt_backend_info info = backend_at(i);
    list = scratch_text("%s%s%s=%d", list, i ? " " : "", info.name, info.priority);
  }
  return list;
}

const char *option_of(const char *backend, const char *key) {
  const pdrt_backend *table;
  const pdrt_backend_host *host;
  assert_ok(pdrt_runtime_backend_table(runtime, backend, &table, &host));
  return host->option(host, key);
}

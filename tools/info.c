/* pdrt info: gathers one report, and prints it as JSON or as text. */
#include <stdio.h>
#include <string.h>

#include "command.h"

static const char *state_name(pdrt_status status) {
  switch (status) {
    case PDRT_OK:
      return "available";
    case PDRT_NOT_INSTALLED:
      return "not installed";
    case PDRT_BAD_PLUGIN:
      return "refused";
    case PDRT_NO_DRIVER:
      return "no driver";
    case PDRT_NO_DEVICE:
      return "no device";
    default:
      return "failed";
  }
}

static pdrt_status gather_devices(pdrt_runtime *runtime, const char *backend, json_t *devices) {
  uint32_t count;
  PDRT_TRY(pdrt_runtime_device_count(runtime, backend, &count));
  for (uint32_t index = 0; index < count; index++) {
    pdrt_device_info info = {.struct_size = sizeof info};
    PDRT_TRY(pdrt_runtime_describe_device(runtime, backend, index, &info));
    json_t *device = json_object();
    json_object_set_new(device, "index", json_integer(index));
    json_object_set_new(device, "name", command_json_text(info.name));
    json_object_set_new(device, "architecture", command_json_text(info.architecture));
    json_object_set_new(device, "memory_bytes", json_integer((json_int_t)info.memory_bytes));
    json_object_set_new(device, "threads", json_integer(info.threads));
    json_object_set_new(device, "host_accessible", json_boolean(info.host_accessible));
    json_array_append_new(devices, device);
  }
  return PDRT_OK;
}

/* A backend may list devices that it cannot open. */
static pdrt_status try_starting(pdrt_runtime *runtime, const char *backend) {
  uint32_t index;
  return pdrt_runtime_select(runtime, backend, &backend, &index);
}

static pdrt_status gather_backends(pdrt_runtime *runtime, json_t *backends) {
  for (size_t i = 0; i < pdrt_runtime_backend_count(runtime); i++) {
    pdrt_backend_info info = {.struct_size = sizeof info};
    PDRT_TRY(pdrt_runtime_describe_backend(runtime, i, &info));
    json_t *devices = json_array();
    pdrt_status status = gather_devices(runtime, info.name, devices);
    if (status == PDRT_OK) status = try_starting(runtime, info.name);
    json_t *backend = json_object();
    json_object_set_new(backend, "name", command_json_text(info.name));
    json_object_set_new(backend, "priority", json_integer(info.priority));
    json_object_set_new(backend, "library", command_json_text(info.library));
    json_object_set_new(backend, "state", json_string(state_name(status)));
    json_object_set_new(backend, "reason",
                        command_json_text(status == PDRT_OK ? NULL : pdrt_last_error()));
    json_object_set_new(backend, "devices", devices);
    json_array_append_new(backends, backend);
  }
  return PDRT_OK;
}

static pdrt_status gather_settings(pdrt_runtime *runtime, json_t *settings) {
  static const char *const sources[] = {[PDRT_SETTING_DEFAULT] = "default",
                                        [PDRT_SETTING_ENVIRONMENT] = "environment",
                                        [PDRT_SETTING_HOST] = "host"};
  for (size_t i = 0; i < pdrt_setting_count(); i++) {
    pdrt_setting_info info = {.struct_size = sizeof info};
    PDRT_TRY(pdrt_runtime_describe_setting(runtime, i, &info));
    json_object_set_new(settings, info.name,
                        json_pack("{s:o, s:s, s:s}", "value", command_json_text(info.value),
                                  "source", sources[info.source], "description", info.description));
  }
  return PDRT_OK;
}

static const char *text_at(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static json_int_t integer_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static void print_backend(const json_t *backend) {
  const char *name = text_at(backend, "name");
  printf("  %s: %s (priority %lld)\n", name, text_at(backend, "state"),
         integer_at(backend, "priority"));
  const char *reason = text_at(backend, "reason");
  printf("    %s\n", reason ? reason : text_at(backend, "library"));
  size_t index;
  const json_t *device;
  json_array_foreach(json_object_get(backend, "devices"), index, device) {
    printf("    %s:%zu  %s, %s, %s", name, index, text_at(device, "name"),
           text_at(device, "architecture"),
           command_format_bytes((uint64_t)integer_at(device, "memory_bytes")).text);
    json_int_t threads = integer_at(device, "threads");
    if (threads) printf(", %lld thread%s", threads, threads == 1 ? "" : "s");
    putchar('\n');
  }
}

static void print_report(const json_t *report) {
  printf("pdrt %s\n\nBackends\n", text_at(report, "version"));
  size_t index;
  const json_t *item;
  json_array_foreach(json_object_get(report, "backends"), index, item) print_backend(item);
  if (index == 0) puts("  none");

  const json_t *selected = json_object_get(report, "selected");
  if (json_is_null(selected)) {
    puts("\nSelected: none");
  } else {
    printf("\nSelected: %s:%lld\n", text_at(selected, "backend"), integer_at(selected, "index"));
  }

  puts("\nSettings");
  const char *name;
  json_object_foreach(json_object_get(report, "settings"), name, item) {
    const char *value = text_at(item, "value");
    printf("  %-24s %s (%s)\n", name, value ? value : "unset", text_at(item, "source"));
  }
}

static int report_on(pdrt_runtime *runtime, json_t *report) {
  pdrt_status status = gather_backends(runtime, json_object_get(report, "backends"));
  if (status == PDRT_OK) status = gather_settings(runtime, json_object_get(report, "settings"));
  if (status != PDRT_OK) return command_fail(status);

  const char *backend;
  uint32_t index;
  status = pdrt_runtime_select(runtime, NULL, &backend, &index);
  if (status == PDRT_OK) {
    json_object_set_new(report, "selected",
                        json_pack("{s:s, s:I}", "backend", backend, "index", (json_int_t)index));
  } else {
    json_object_set_new(report, "error", command_json_error(status, pdrt_last_error()));
  }

  if (command_wants_json()) {
    command_print_json(json_incref(report), COMMAND_DONE);
  } else {
    print_report(report);
  }
  if (status == PDRT_OK) return COMMAND_DONE;
  command_print_error();
  return COMMAND_ANSWER_NO;
}

int command_info(int argc, char **argv) {
  static const struct argp parser = {
      .doc =
          "List every configured backend with its devices, or why it cannot be used; the device "
          "that PDRT_BACKEND selects; and the settings in force.\v"
          "The exit status is 1 if no device can be selected, and 2 for a bad setting or "
          "plugins.conf."};
  command_parse(&parser, 0, argc, argv, NULL);

  pdrt_runtime *runtime;
  pdrt_status status = command_create_runtime(NULL, 0, &runtime);
  if (status != PDRT_OK) return command_fail(status);
  json_t *report = json_pack("{s:s, s:[], s:n, s:{}}", "version", pdrt_version(), "backends",
                             "selected", "settings");
  int exit_status = report_on(runtime, report);
  json_decref(report);
  pdrt_runtime_release(runtime);
  return exit_status;
}

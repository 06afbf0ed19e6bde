#include "device/device.h"

#include <utlist.h>

#include "device/lowering_cache.h"
#include "device/runtime.h"
#include "plugin/select.h"

/* Takes apart a device whose context is open, however far it got after that. */
static void close_device(pdrt_device *device) {
  if (device->stream.track) pdrt_timeline_close_track(device->stream.track, true);
  pdrt_fault unreported = pdrt_timeline_close_context(device->timeline, &device->context);
  if (unreported.numbers.last) {
    pdrt_log_write(&device->runtime->log, PDRT_LOG_WARNING,
                   "%s closed with an error that no call reported: %s", device->context.label,
                   pdrt_fault_describe(&unreported).text);
  }
  pdrt_monitor_stop(&device->monitor);
  pdrt_lowering_cache_destroy(device->lowerings);
  pdrt_kernel_cache_destroy(device->kernels);
  pdrt_memory_destroy(device->memory);
  device->context.table.device_close(device->context.handle);
  pdrt_host_free(device);
}

static void destroy(pdrt_ref *ref) {
  pdrt_device *device = PDRT_CONTAINER_OF(ref, pdrt_device, ref);
  pdrt_runtime *runtime = device->runtime;
  pthread_mutex_lock(&runtime->mutex);
  LL_DELETE(runtime->devices, device);
  pthread_mutex_unlock(&runtime->mutex);
  close_device(device);
  pdrt_runtime_release(runtime);
}

static pdrt_status equip(pdrt_device *device) {
  const pdrt_context *context = &device->context;
  PDRT_TRY(pdrt_stream_init_default(device->timeline, context, &device->stream));
  PDRT_TRY(pdrt_kernel_cache_create(device->timeline, context, &device->kernels));
  PDRT_TRY(pdrt_lowering_cache_create(device->kernels, &device->lowerings));
  uint64_t limit =
      pdrt_settings_memory_limit(&device->runtime->settings, context->info.memory_bytes);
  PDRT_TRY(pdrt_memory_create(device->timeline, context, limit < SIZE_MAX ? limit : SIZE_MAX,
                              &device->memory));
  return pdrt_monitor_start(device);
}

/* Gives the open device that is the choice. Failing that, it publishes `fresh`, if there is one. */
static pdrt_device *share(pdrt_runtime *runtime, const pdrt_choice *choice, pdrt_device *fresh) {
  pthread_mutex_lock(&runtime->mutex);
  pdrt_device *device = runtime->devices;
  while (device && !(device->plugin == choice->plugin && device->context.index == choice->index &&
                     pdrt_ref_try_retain(&device->ref))) {
    device = device->next;
  }
  if (!device && fresh) {
    device = fresh;
    pdrt_runtime_retain(runtime);
    LL_PREPEND(runtime->devices, device);
  }
  pthread_mutex_unlock(&runtime->mutex);
  return device;
}

static pdrt_status open_device(pdrt_runtime *runtime, const char *selector,
                               pdrt_device **out_device) {
  pdrt_choice choice;
  PDRT_TRY(pdrt_select_resolve(runtime->registry, selector, &choice));
  pdrt_device *device = share(runtime, &choice, NULL);
  if (device) {
    *out_device = device;
    return PDRT_OK;
  }

  device = PDRT_NEW(pdrt_device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = pdrt_select_open(runtime->registry, &choice, &device->context);
  if (status != PDRT_OK) {
    pdrt_host_free(device);
    return status;
  }
  pdrt_ref_init(&device->ref, destroy);
  device->context.owner = &device->ref;
  device->runtime = runtime;
  device->timeline = runtime->timeline;
  device->plugin = choice.plugin;

  /* Opening holds no lock, so another thread may have got there first. */
  status = equip(device);
  if (status == PDRT_OK) *out_device = share(runtime, &choice, device);
  if (status != PDRT_OK || *out_device != device) close_device(device);
  return status;
}

pdrt_status pdrt_device_open(pdrt_runtime *runtime, const char *selector,
                             pdrt_device **out_device) {
  PDRT_REQUIRE(out_device);
  pdrt_runtime *own_runtime = NULL;
  if (!runtime) PDRT_TRY(pdrt_runtime_create(NULL, &own_runtime));
  pdrt_status status = open_device(runtime ? runtime : own_runtime, selector, out_device);
  pdrt_runtime_release(own_runtime);
  return status;
}

void pdrt_device_retain(pdrt_device *device) {
  if (device) pdrt_ref_retain(&device->ref);
}

void pdrt_device_release(pdrt_device *device) {
  if (device) pdrt_ref_release(&device->ref);
}

pdrt_runtime *pdrt_device_runtime(const pdrt_device *device) {
  return device ? device->runtime : NULL;
}

const char *pdrt_device_backend(const pdrt_device *device) {
  return device ? device->context.backend_name : NULL;
}

uint32_t pdrt_device_index(const pdrt_device *device) {
  return device ? device->context.index : 0;
}

const pdrt_device_info *pdrt_device_describe(const pdrt_device *device) {
  return device ? &device->context.info : NULL;
}

pdrt_stream *pdrt_device_stream(pdrt_device *device) {
  return device ? &device->stream : NULL;
}

pdrt_status pdrt_device_wait(pdrt_device *device) {
  PDRT_REQUIRE(device);
  pdrt_status status = pdrt_timeline_wait_context(device->timeline, &device->context);
  pdrt_status caught_up = pdrt_monitor_catch_up(&device->monitor);
  return status != PDRT_OK ? status : caught_up;
}

pdrt_status pdrt_stream_create(pdrt_device *device, pdrt_stream **out_stream) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_stream);
  return pdrt_stream_open(device->timeline, &device->context, NULL, out_stream);
}

pdrt_status pdrt_stream_adopt(pdrt_device *device, void *native, pdrt_stream **out_stream) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_stream);
  return pdrt_stream_open(device->timeline, &device->context, &native, out_stream);
}

pdrt_device *pdrt_stream_device(const pdrt_stream *stream) {
  return stream ? pdrt_context_device(stream->context) : NULL;
}

#include "replay_device.h"

static const uint64_t memory_bytes = UINT64_C(1) << 46;

/* Of the device that is being opened. */
static size_t page_bytes;

struct pdrt_backend_device {
  const pdrt_backend_host *host;
  size_t page_bytes;
  uintptr_t next_address;
};

static pdrt_status device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  (void)host;
  *out_count = 1;
  return PDRT_OK;
}

static pdrt_status device_describe(const pdrt_backend_host *host, uint32_t index,
                                   pdrt_device_info *info) {
  (void)host, (void)index;
  *info = (pdrt_device_info){.struct_size = sizeof *info,
                             .name = "addresses only",
                             .architecture = "none",
                             .memory_bytes = memory_bytes,
                             .alignment = REPLAY_ALIGNMENT,
                             .page_bytes = page_bytes,
                             .inline_streams = true};
  return PDRT_OK;
}

static pdrt_status device_open(const pdrt_backend_host *host, uint32_t index,
                               pdrt_backend_device **out_device) {
  (void)index;
  pdrt_backend_device *device = host->allocate(sizeof *device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  *device = (pdrt_backend_device){host, page_bytes ? page_bytes : REPLAY_ALIGNMENT, memory_bytes};
  *out_device = device;
  return PDRT_OK;
}

static void device_close(pdrt_backend_device *device) {
  device->host->free(device);
}

/* ---- Memory: no address is given twice ---- */

static pdrt_status range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address) {
  if (bytes > PTRDIFF_MAX - device->next_address) {
    return device->host->fail(PDRT_OUT_OF_MEMORY, "there are no addresses left");
  }
  *out_address = (void *)device->next_address;
  device->next_address += bytes;
  return PDRT_OK;
}

static pdrt_status range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  (void)device, (void)address, (void)bytes;
  return PDRT_OK;
}

static void range_forget(pdrt_backend_device *device, void *address, size_t bytes) {
  (void)device, (void)address, (void)bytes;
}

/* Ranges must begin at a page, so segments and ranges alike take up whole ones. */
static pdrt_status allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                            void **out_address) {
  (void)kind;
  return range_reserve(device, bytes + (-bytes & (device->page_bytes - 1)), out_address);
}

static void forget(pdrt_backend_device *device, pdrt_memory_kind kind, void *address,
                   size_t bytes) {
  (void)kind;
  range_forget(device, address, bytes);
}

/* ---- Work: an inline stream that is given none, and so needs no events ---- */

static pdrt_status refuse(pdrt_backend_device *device) {
  return device->host->fail(PDRT_UNSUPPORTED, "the device for replays runs no work");
}

static pdrt_status copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        pdrt_copy_direction direction, void *target, const void *source,
                        size_t bytes) {
  (void)stream, (void)direction, (void)target, (void)source, (void)bytes;
  return refuse(device);
}

static pdrt_status stream_create(pdrt_backend_device *device, uint32_t flags,
                                 pdrt_backend_stream **out_stream) {
  if (flags != PDRT_BACKEND_STREAM_INLINE) return refuse(device);
  *out_stream = (pdrt_backend_stream *)device;
  return PDRT_OK;
}

static void stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device, (void)stream;
}

static pdrt_status stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device, (void)stream;
  return PDRT_OK;
}

static pdrt_status stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_event *event) {
  (void)stream, (void)event;
  return refuse(device);
}

static pdrt_status stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_callback callback, void *user) {
  (void)stream, (void)callback, (void)user;
  return refuse(device);
}

static pdrt_status event_create(pdrt_backend_device *device, uint32_t flags,
                                pdrt_backend_event **out_event) {
  (void)flags, (void)out_event;
  return refuse(device);
}

static void event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  (void)device, (void)event;
}

static pdrt_status event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                pdrt_backend_stream *stream) {
  (void)event, (void)stream;
  return refuse(device);
}

static pdrt_status event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                               bool *out_complete) {
  (void)event, (void)out_complete;
  return refuse(device);
}

static pdrt_status event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  (void)event;
  return refuse(device);
}

static const pdrt_backend table = {.struct_size = sizeof table,
                                   .abi_major = PDRT_BACKEND_ABI_MAJOR,
                                   .abi_minor = PDRT_BACKEND_ABI_MINOR,
                                   .name = "replay",
                                   .device_count = device_count,
                                   .device_describe = device_describe,
                                   .device_open = device_open,
                                   .device_close = device_close,
                                   .allocate = allocate,
                                   .free = forget,
                                   .copy = copy,
                                   .stream_create = stream_create,
                                   .stream_destroy = stream_destroy,
                                   .stream_wait = stream_wait,
                                   .stream_wait_event = stream_wait_event,
                                   .stream_callback = stream_callback,
                                   .event_create = event_create,
                                   .event_destroy = event_destroy,
                                   .event_record = event_record,
                                   .event_query = event_query,
                                   .event_wait = event_wait,
                                   .range_reserve = range_reserve,
                                   .range_release = range_forget,
                                   .range_map = range_map,
                                   .range_unmap = range_forget};

pdrt_status replay_device_open(replay_model model, pdrt_device **out_device) {
  /* A trace of the replay would take the place of the one that was recorded. */
  static const pdrt_setting settings[] = {{"PDRT_TRACE"}, {"PDRT_MEMORY_LIMIT"}, {"PDRT_BACKEND"}};
  pdrt_runtime_options options = {sizeof options, settings, sizeof settings / sizeof settings[0]};
  pdrt_runtime *runtime;
  PDRT_TRY(pdrt_runtime_create(&options, &runtime));
  page_bytes = model.page_bytes;
  pdrt_device *device = NULL;
  pdrt_status status = pdrt_runtime_add_backend(runtime, NULL, &table, 0);
  if (status == PDRT_OK) status = pdrt_device_open(runtime, table.name, &device);
  if (status == PDRT_OK) status = pdrt_allocator_set_limit(device, model.limit);
  pdrt_runtime_release(runtime);
  if (status == PDRT_OK) {
    *out_device = device;
  } else {
    pdrt_device_release(device);
  }
  return status;
}

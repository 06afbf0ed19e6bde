/* A whole backend, as small as the ABI allows: one device whose memory is the host's, and streams
 * that do their work inside the call that queues it. It has the required entries and one optional
 * group, event timing. docs/writing-a-backend.md goes through it. */
#include <pdrt/backend.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ALIGNMENT ((size_t)64)
#define MEMORY_BYTES ((size_t)1 << 30)

/* The table serves every runtime in the process, so all state hangs from an open device. */
struct pdrt_backend_device {
  const pdrt_backend_host *host;
  atomic_size_t used_bytes;
};

/* Several threads may queue on one stream at once. Work holds the lock, so it runs in turn. */
struct pdrt_backend_stream {
  pthread_mutex_t lock;
};

struct pdrt_backend_event {
  _Atomic double milliseconds;
};

/* ---- Devices ---- */

static pdrt_status check_index(const pdrt_backend_host *host, uint32_t index) {
  if (index == 0) return PDRT_OK;
  return host->fail(PDRT_NO_DEVICE, "the example backend has device 0, not %u", index);
}

static pdrt_status device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  (void)host;
  *out_count = 1;
  return PDRT_OK;
}

static pdrt_status device_describe(const pdrt_backend_host *host, uint32_t index,
                                   pdrt_device_info *info) {
  PDRT_TRY(check_index(host, index));
  const pdrt_device_info whole = {.struct_size = info->struct_size,
                                  .name = "Example device",
                                  .architecture = "host",
                                  .memory_bytes = MEMORY_BYTES,
                                  .alignment = ALIGNMENT,
                                  .host_accessible = true};
  /* The caller's version of the struct may be shorter or longer than ours. */
  memcpy(info, &whole, whole.struct_size < sizeof whole ? whole.struct_size : sizeof whole);
  return PDRT_OK;
}

static pdrt_status device_open(const pdrt_backend_host *host, uint32_t index,
                               pdrt_backend_device **out_device) {
  PDRT_TRY(check_index(host, index));
  pdrt_backend_device *device = host->allocate(sizeof *device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  device->host = host;
  *out_device = device;
  return PDRT_OK;
}

static void device_close(pdrt_backend_device *device) {
  device->host->free(device);
}

/* ---- Memory: device and pinned memory are alike here ---- */

static bool take_room(pdrt_backend_device *device, size_t bytes) {
  size_t used = device->used_bytes;
  do {
    if (bytes > MEMORY_BYTES - used) return false;
  } while (!atomic_compare_exchange_weak(&device->used_bytes, &used, used + bytes));
  return true;
}

static pdrt_status allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                            void **out_address) {
  (void)kind;
  if (take_room(device, bytes)) {
    if (posix_memalign(out_address, ALIGNMENT, bytes) == 0) return PDRT_OK;
    device->used_bytes -= bytes;
  }
  return device->host->fail(PDRT_OUT_OF_MEMORY, "the example device has no room for %zu bytes",
                            bytes);
}

static void free_memory(pdrt_backend_device *device, pdrt_memory_kind kind, void *address,
                        size_t bytes) {
  (void)kind;
  free(address);
  device->used_bytes -= bytes;
}

static pdrt_status copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        pdrt_copy_direction direction, void *target, const void *source,
                        size_t bytes) {
  (void)device, (void)direction;
  pthread_mutex_lock(&stream->lock);
  memcpy(target, source, bytes);
  pthread_mutex_unlock(&stream->lock);
  return PDRT_OK;
}

/* ---- Streams: queued work has finished already, so there is nothing to wait for ---- */

static pdrt_status stream_create(pdrt_backend_device *device, uint32_t flags,
                                 pdrt_backend_stream **out_stream) {
  (void)flags;
  pdrt_backend_stream *stream = device->host->allocate(sizeof *stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  pthread_mutex_init(&stream->lock, NULL);
  *out_stream = stream;
  return PDRT_OK;
}

static void stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  pthread_mutex_destroy(&stream->lock);
  device->host->free(stream);
}

static pdrt_status stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device, (void)stream;
  return PDRT_OK;
}

static pdrt_status stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_event *event) {
  (void)device, (void)stream, (void)event;
  return PDRT_OK;
}

static pdrt_status stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_callback callback, void *user) {
  (void)device;
  pthread_mutex_lock(&stream->lock);
  callback(user, PDRT_OK);
  pthread_mutex_unlock(&stream->lock);
  return PDRT_OK;
}

/* ---- Events: complete as soon as they are recorded ---- */

static pdrt_status event_create(pdrt_backend_device *device, uint32_t flags,
                                pdrt_backend_event **out_event) {
  (void)flags;
  pdrt_backend_event *event = device->host->allocate(sizeof *event);
  if (!event) return PDRT_OUT_OF_HOST_MEMORY;
  *out_event = event;
  return PDRT_OK;
}

static void event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  device->host->free(event);
}

static pdrt_status event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                pdrt_backend_stream *stream) {
  (void)device, (void)stream;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  return PDRT_OK;
}

static pdrt_status event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                               bool *out_complete) {
  (void)device, (void)event;
  *out_complete = true;
  return PDRT_OK;
}

static pdrt_status event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  (void)device, (void)event;
  return PDRT_OK;
}

static pdrt_status event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                                 pdrt_backend_event *end, double *out_milliseconds) {
  (void)device;
  *out_milliseconds = end->milliseconds - start->milliseconds;
  return PDRT_OK;
}

/* ---- The table: what it leaves NULL, the core reports as unsupported ---- */

const pdrt_backend *pdrt_backend_entry(void) {
  static const pdrt_backend table = {
      .struct_size = sizeof table,
      .abi_major = PDRT_BACKEND_ABI_MAJOR,
      .abi_minor = PDRT_BACKEND_ABI_MINOR,
      .name = "example",
      .device_count = device_count,
      .device_describe = device_describe,
      .device_open = device_open,
      .device_close = device_close,
      .allocate = allocate,
      .free = free_memory,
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
      .event_elapsed = event_elapsed,
  };
  return &table;
}

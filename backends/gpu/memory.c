#include "gpu/memory.h"

#include <stdio.h>
#include <string.h>

#include "gpu/stream.h"

pdrt_status gpu_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                         void **out_address) {
  char action[64];
  snprintf(action, sizeof action, "allocate %zu bytes of %s memory", bytes,
           kind == PDRT_MEMORY_DEVICE ? "device" : "pinned");
  /* Near SIZE_MAX a driver's own rounding wraps, and it answers with other errors. */
  if (bytes > PTRDIFF_MAX / 2) {
    return device->host->fail(PDRT_OUT_OF_MEMORY, "%s cannot %s", vendor_backend_name, action);
  }
  vendor_binding binding;
  void *address = NULL;
  PDRT_TRY(gpu_enter(device, &binding));
  PDRT_TRY(gpu_leave(device, &binding, vendor_allocate(kind, bytes, &address), action));
  *out_address = address;
  return PDRT_OK;
}

void gpu_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes) {
  (void)bytes;
  vendor_binding binding;
  if (!gpu_enter_to_release(device, &binding)) return;
  gpu_leave_released(device, &binding, vendor_free(kind, address), "free memory");
}

typedef struct host_copy {
  const pdrt_backend_host *host;
  void *target;
  const void *source;
  size_t bytes;
} host_copy;

static void run_host_copy(void *user, pdrt_status status) {
  host_copy *copy = user;
  if (status == PDRT_OK) memcpy(copy->target, copy->source, copy->bytes);
  copy->host->free(copy);
}

/* The drivers block the caller for a copy between host addresses, even pinned ones. */
static pdrt_status queue_host_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   host_copy wanted) {
  host_copy *copy = device->host->allocate(sizeof *copy);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  *copy = wanted;
  pdrt_status status = gpu_stream_callback(device, stream, run_host_copy, copy);
  if (status != PDRT_OK) device->host->free(copy);
  return status;
}

pdrt_status gpu_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                     pdrt_copy_direction direction, void *target, const void *source,
                     size_t bytes) {
  if (direction == PDRT_COPY_HOST_TO_HOST) {
    return queue_host_copy(device, stream, (host_copy){device->host, target, source, bytes});
  }
  vendor_binding binding;
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_copy(stream->native, direction, target, source, bytes),
                   "queue a copy");
}

#include "gpu/stream.h"

pdrt_status gpu_enter_stream(pdrt_backend_device *device, pdrt_backend_stream *stream,
                             vendor_binding *out_binding) {
  PDRT_TRY(gpu_enter(device, out_binding));
  if (!stream->shared) return PDRT_OK;
  bool capturing = false;
  vendor_result result = vendor_stream_is_capturing(stream->native, &capturing);
  if (!result && !capturing) return PDRT_OK;
  PDRT_TRY(gpu_leave(device, out_binding, result, "query the host's stream"));
  return device->host->fail(PDRT_UNSUPPORTED,
                            "%s stream %p is capturing a graph, which pdrt's work cannot join",
                            vendor_backend_name, stream->native);
}

static pdrt_status create_native(pdrt_backend_device *device, void **out_native) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter(device, &binding));
  return gpu_leave(device, &binding, vendor_stream_create(out_native), "create a stream");
}

pdrt_status gpu_stream_create(pdrt_backend_device *device, uint32_t flags,
                              pdrt_backend_stream **out_stream) {
  if (flags & PDRT_BACKEND_STREAM_INLINE) {
    return device->host->fail(PDRT_UNSUPPORTED, "%s has no inline streams", vendor_backend_name);
  }
  pdrt_backend_stream *stream = device->host->allocate(sizeof *stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = create_native(device, &stream->native);
  if (status != PDRT_OK) {
    device->host->free(stream);
    return status;
  }
  *out_stream = stream;
  return PDRT_OK;
}

void gpu_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  vendor_binding binding;
  if (!stream->adopted && gpu_enter_to_release(device, &binding)) {
    gpu_leave_released(device, &binding, vendor_stream_destroy(stream->native), "destroy a stream");
  }
  device->host->free(stream);
}

pdrt_status gpu_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  vendor_binding binding;
  /* Even after a fault, the wait covers the callbacks that are still to run. */
  if (device->fault && gpu_enter_to_release(device, &binding)) {
    gpu_leave_released(device, &binding, vendor_stream_wait(stream->native), "wait for a stream");
  }
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_stream_wait(stream->native), "wait for a stream");
}

pdrt_status gpu_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                  pdrt_backend_event *event) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_stream_wait_event(stream->native, event),
                   "make a stream wait");
}

typedef struct queued_callback {
  vendor_callback base;
  pdrt_backend_device *device;
  pdrt_backend_callback callback;
  void *user;
} queued_callback;

/* The device may be closed as soon as the callback has signalled, so that comes last. */
static void run_callback(vendor_callback *base, vendor_result result) {
  queued_callback queued = *(queued_callback *)base;
  const pdrt_backend_host *host = queued.device->host;
  host->free(base);
  /* HIP tells its callbacks of no failure, so one that another call has seen counts too. */
  vendor_result fault = gpu_note_fault(queued.device, result);
  pdrt_status status = PDRT_OK;
  if (fault || result) {
    status = host->fail(PDRT_DEVICE_ERROR, "%s has failed with %s error %d",
                        queued.device->info.name, vendor_backend_name, fault ? fault : result);
  }
  queued.callback(queued.user, status);
}

static pdrt_status queue_callback(pdrt_backend_stream *stream, queued_callback *queued) {
  pdrt_backend_device *device = queued->device;
  vendor_binding binding;
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_stream_callback(stream->native, &queued->base),
                   "queue a callback");
}

pdrt_status gpu_stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                pdrt_backend_callback callback, void *user) {
  queued_callback *queued = device->host->allocate(sizeof *queued);
  if (!queued) return PDRT_OUT_OF_HOST_MEMORY;
  *queued = (queued_callback){{run_callback}, device, callback, user};
  pdrt_status status = queue_callback(stream, queued);
  if (status != PDRT_OK) device->host->free(queued);
  return status;
}

static pdrt_status check_adoptable(pdrt_backend_device *device, void *native) {
  if (vendor_stream_is_per_thread(native)) {
    return device->host->fail(PDRT_UNSUPPORTED,
                              "the per-thread default stream is another stream in each thread, so "
                              "pdrt cannot order work on it; adopt a created stream");
  }
  pdrt_backend_stream stream = {.native = native, .shared = true};
  vendor_binding binding;
  bool belongs = false;
  PDRT_TRY(gpu_enter_stream(device, &stream, &binding));
  PDRT_TRY(gpu_leave(device, &binding, vendor_stream_belongs(native, &device->context, &belongs),
                     "query the host's stream"));
  if (belongs) return PDRT_OK;
  return device->host->fail(PDRT_INVALID_ARGUMENT,
                            "stream %p is not of the primary context of %s device %d", native,
                            vendor_backend_name, device->context.device);
}

pdrt_status gpu_stream_adopt(pdrt_backend_device *device, void *native,
                             pdrt_backend_stream **out_stream) {
  PDRT_TRY(check_adoptable(device, native));
  pdrt_backend_stream *stream = device->host->allocate(sizeof *stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  stream->native = native;
  stream->adopted = true;
  stream->shared = true;
  *out_stream = stream;
  return PDRT_OK;
}

void *gpu_stream_export(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device;
  stream->shared = true;
  return stream->native;
}

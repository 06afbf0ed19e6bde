#include "stream.h"

#include "device.h"
#include "pages.h"

#define STREAM_SCRATCH_BYTES (2 * PDRT_CPU_SCRATCH_BYTES)

pdrt_status pdrt_cpu_stream_create(pdrt_backend_device *device, uint32_t flags,
                                   pdrt_backend_stream **out_stream) {
  pdrt_backend_stream *stream = device->host->allocate(sizeof *stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  stream->device = device;
  atomic_init(&stream->threads, device->default_threads);
  if (!(flags & PDRT_BACKEND_STREAM_INLINE)) {
    pdrt_status status = pdrt_cpu_queue_create(device->host, &stream->queue);
    if (status != PDRT_OK) {
      device->host->free(stream);
      return status;
    }
  }
  *out_stream = stream;
  return PDRT_OK;
}

void pdrt_cpu_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  if (stream->queue) pdrt_cpu_queue_destroy(stream->queue);
  if (stream->scratch) pdrt_cpu_pages_free(stream->scratch, STREAM_SCRATCH_BYTES);
  device->host->free(stream);
}

pdrt_status pdrt_cpu_stream_submit(pdrt_backend_stream *stream, pdrt_cpu_command *command,
                                   const void *arguments, size_t bytes) {
  char *scratch = stream->scratch;
  pdrt_cpu_context context = {
      .team = &stream->device->team,
      .isa = stream->device->isa,
      .threads = stream->threads,
      .scratch = scratch,
      .shared = scratch ? scratch + PDRT_CPU_SCRATCH_BYTES : NULL,
  };
  if (stream->queue) return pdrt_cpu_queue_push(stream->queue, &context, command, arguments, bytes);
  command(&context, arguments);
  return PDRT_OK;
}

static pdrt_status provide_scratch(pdrt_backend_stream *stream) {
  char *scratch = pdrt_cpu_pages_allocate(STREAM_SCRATCH_BYTES);
  if (!scratch) {
    return stream->device->host->fail(PDRT_OUT_OF_HOST_MEMORY,
                                      "no room for a stream's %zu bytes of scratch memory",
                                      STREAM_SCRATCH_BYTES);
  }
  char *none = NULL;
  if (!atomic_compare_exchange_strong(&stream->scratch, &none, scratch)) {
    pdrt_cpu_pages_free(scratch, STREAM_SCRATCH_BYTES);
  }
  return PDRT_OK;
}

pdrt_status pdrt_cpu_stream_compute(pdrt_backend_stream *stream, pdrt_cpu_command *command,
                                    const void *arguments, size_t bytes) {
  if (!stream->scratch) PDRT_TRY(provide_scratch(stream));
  return pdrt_cpu_stream_submit(stream, command, arguments, bytes);
}

pdrt_status pdrt_cpu_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device;
  if (stream->queue) pdrt_cpu_mark_await(pdrt_cpu_queue_mark(stream->queue));
  return PDRT_OK;
}

typedef struct callback_call {
  pdrt_backend_callback function;
  void *user;
} callback_call;

static void run_callback(const pdrt_cpu_context *context, const void *arguments) {
  (void)context;
  const callback_call *call = arguments;
  call->function(call->user, PDRT_OK);
}

pdrt_status pdrt_cpu_stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_callback callback, void *user) {
  (void)device;
  callback_call call = {callback, user};
  return pdrt_cpu_stream_submit(stream, run_callback, &call, sizeof call);
}

pdrt_status pdrt_cpu_stream_set_threads(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                        uint32_t count) {
  if (count > PDRT_CPU_MAX_THREADS) {
    return device->host->fail(PDRT_LIMIT_EXCEEDED, "%u threads are more than the limit of %d",
                              count, PDRT_CPU_MAX_THREADS);
  }
  stream->threads = count ? count : device->default_threads;
  return PDRT_OK;
}

pdrt_status pdrt_cpu_host_run(pdrt_backend_device *device, pdrt_backend_stream *stream,
                              pdrt_thread_function function, void *user) {
  pdrt_cpu_team_run_host(&device->team, stream->threads, function, user);
  return PDRT_OK;
}

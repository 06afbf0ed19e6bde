/* Streams: inline ones run work in the caller, the others hand it to a queue. */
#ifndef PDRT_CPU_STREAM_H
#define PDRT_CPU_STREAM_H

#include "queue.h"

struct pdrt_backend_stream {
  pdrt_backend_device *device;
  pdrt_cpu_queue *queue; /* NULL on an inline stream */
  _Atomic uint32_t threads;
  char *_Atomic scratch; /* the two areas of a context; NULL until work needs them */
};

/* Runs `command` in the stream's order. Unless the stream is inline, `arguments` are copied. */
pdrt_status pdrt_cpu_stream_submit(pdrt_backend_stream *stream, pdrt_cpu_command *command,
                                   const void *arguments, size_t bytes);

/* The same for a command that uses the context's scratch areas. */
pdrt_status pdrt_cpu_stream_compute(pdrt_backend_stream *stream, pdrt_cpu_command *command,
                                    const void *arguments, size_t bytes);

pdrt_status pdrt_cpu_stream_create(pdrt_backend_device *device, uint32_t flags,
                                   pdrt_backend_stream **out_stream);
void pdrt_cpu_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream);
pdrt_status pdrt_cpu_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream);
pdrt_status pdrt_cpu_stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_callback callback, void *user);
pdrt_status pdrt_cpu_stream_set_threads(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                        uint32_t count);
pdrt_status pdrt_cpu_host_run(pdrt_backend_device *device, pdrt_backend_stream *stream,
                              pdrt_thread_function function, void *user);

#endif

/* Streams and events. The functions are the table's entries of the same names. */
#ifndef PDRT_GPU_STREAM_H
#define PDRT_GPU_STREAM_H

#include "gpu/device.h"

struct pdrt_backend_stream {
  void *native;
  bool adopted;
  atomic_bool shared; /* the host has the handle, so it may begin a capture at any time */
};

/* As gpu_enter, for a call that uses the stream. Refuses one that is capturing a graph. */
pdrt_status gpu_enter_stream(pdrt_backend_device *device, pdrt_backend_stream *stream,
                             vendor_binding *out_binding);

pdrt_status gpu_stream_create(pdrt_backend_device *device, uint32_t flags,
                              pdrt_backend_stream **out_stream);
void gpu_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream);
pdrt_status gpu_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream);
pdrt_status gpu_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                  pdrt_backend_event *event);
pdrt_status gpu_stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                pdrt_backend_callback callback, void *user);
pdrt_status gpu_stream_adopt(pdrt_backend_device *device, void *native,
                             pdrt_backend_stream **out_stream);
void *gpu_stream_export(pdrt_backend_device *device, pdrt_backend_stream *stream);

pdrt_status gpu_event_create(pdrt_backend_device *device, uint32_t flags,
                             pdrt_backend_event **out_event);
void gpu_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status gpu_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                             pdrt_backend_stream *stream);
pdrt_status gpu_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                            bool *out_complete);
pdrt_status gpu_event_wait(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status gpu_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                              pdrt_backend_event *end, double *out_milliseconds);

#endif

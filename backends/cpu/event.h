/* Events: places in the queues of streams, and the times at which they were passed. */
#ifndef PDRT_CPU_EVENT_H
#define PDRT_CPU_EVENT_H

#include <pdrt/backend.h>

pdrt_status pdrt_cpu_event_create(pdrt_backend_device *device, uint32_t flags,
                                  pdrt_backend_event **out_event);
void pdrt_cpu_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status pdrt_cpu_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                  pdrt_backend_stream *stream);
pdrt_status pdrt_cpu_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                                 bool *out_complete);
pdrt_status pdrt_cpu_event_wait(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status pdrt_cpu_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                                   pdrt_backend_event *end, double *out_milliseconds);
pdrt_status pdrt_cpu_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                       pdrt_backend_event *event);

#endif

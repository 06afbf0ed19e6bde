/* A pdrt_backend_event is the vendor's own handle. */
#include "gpu/stream.h"

pdrt_status gpu_event_create(pdrt_backend_device *device, uint32_t flags,
                             pdrt_backend_event **out_event) {
  vendor_binding binding;
  void *event = NULL;
  PDRT_TRY(gpu_enter(device, &binding));
  vendor_result result = vendor_event_create(flags & PDRT_BACKEND_EVENT_TIMED, &event);
  PDRT_TRY(gpu_leave(device, &binding, result, "create an event"));
  *out_event = event;
  return PDRT_OK;
}

void gpu_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  vendor_binding binding;
  if (!gpu_enter_to_release(device, &binding)) return;
  gpu_leave_released(device, &binding, vendor_event_destroy(event), "destroy an event");
}

pdrt_status gpu_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                             pdrt_backend_stream *stream) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_event_record(event, stream->native), "record an event");
}

pdrt_status gpu_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                            bool *out_complete) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter(device, &binding));
  vendor_result result = vendor_event_query(event);
  bool pending = vendor_classify(result) == VENDOR_NOT_READY;
  PDRT_TRY(gpu_leave(device, &binding, pending ? 0 : result, "query an event"));
  *out_complete = !pending;
  return PDRT_OK;
}

pdrt_status gpu_event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter(device, &binding));
  return gpu_leave(device, &binding, vendor_event_wait(event), "wait for an event");
}

pdrt_status gpu_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                              pdrt_backend_event *end, double *out_milliseconds) {
  vendor_binding binding;
  float milliseconds = 0;
  PDRT_TRY(gpu_enter(device, &binding));
  PDRT_TRY(gpu_leave(device, &binding, vendor_event_elapsed(start, end, &milliseconds),
                     "time two events"));
  *out_milliseconds = milliseconds;
  return PDRT_OK;
}

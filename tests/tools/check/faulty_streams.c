/* Faults of streams, callbacks, events and host threads. */
#include "faulty.h"

static pdrt_status stream_create(pdrt_backend_device *device, uint32_t flags,
                                 pdrt_backend_stream **out_stream) {
  pdrt_status status = sound->stream_create(device, flags, out_stream);
  if (status != PDRT_OK && has_fault("hides_host_memory")) return PDRT_DEVICE_ERROR;
  return status;
}

static pdrt_status stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  return has_fault("wait_does_not_wait") ? PDRT_OK : sound->stream_wait(device, stream);
}

static pdrt_status stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_event *event) {
  if (has_fault("event_wait_ignored")) return PDRT_OK;
  if (has_fault("event_wait_on_host")) return sound->event_wait(device, event);
  return sound->stream_wait_event(device, stream, event);
}

static pdrt_status stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_callback callback, void *user) {
  if (has_fault("callback_early")) callback(user, PDRT_OK);
  if (has_fault("callback_early") || has_fault("callback_never")) return PDRT_OK;
  if (has_fault("callback_twice")) PDRT_TRY(sound->stream_callback(device, stream, callback, user));
  return sound->stream_callback(device, stream, callback, user);
}

static pdrt_status event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                pdrt_backend_stream *stream) {
  static pdrt_backend_event *_Atomic latest;
  if (has_fault("records_once") && event == latest) return PDRT_OK;
  latest = event;
  return sound->event_record(device, event, stream);
}

static pdrt_status event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                               bool *out_complete) {
  if (has_fault("query_blocks")) PDRT_TRY(sound->event_wait(device, event));
  *out_complete = has_fault("query_early");
  if (*out_complete || has_fault("query_never")) return PDRT_OK;
  return sound->event_query(device, event, out_complete);
}

static pdrt_status event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  return has_fault("event_does_not_wait") ? PDRT_OK : sound->event_wait(device, event);
}

static pdrt_status event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                                 pdrt_backend_event *end, double *out_milliseconds) {
  PDRT_TRY(sound->event_elapsed(device, start, end, out_milliseconds));
  if (has_fault("elapsed_in_microseconds")) *out_milliseconds *= 1000;
  return PDRT_OK;
}

static pdrt_status ignore_threads(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                  uint32_t count) {
  (void)count;
  return sound->stream_set_threads(device, stream, 0);
}

/* Adopting makes a new stream, unordered with the one that was exported. */
static void *_Atomic adopted_native;

static pdrt_status adopt_a_stranger(pdrt_backend_device *device, void *native,
                                    pdrt_backend_stream **out_stream) {
  adopted_native = native;
  return sound->stream_create(device, 0, out_stream);
}

static void *export_latest(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  (void)device, (void)stream;
  return adopted_native;
}

void spoil_streams(pdrt_backend *table) {
  table->stream_create = stream_create;
  table->stream_wait = stream_wait;
  table->stream_wait_event = stream_wait_event;
  table->stream_callback = stream_callback;
  table->event_record = event_record;
  table->event_query = event_query;
  table->event_wait = event_wait;
  table->event_elapsed = event_elapsed;
  if (has_fault("ignores_thread_count")) table->stream_set_threads = ignore_threads;
  if (has_fault("adopts_a_stranger")) {
    table->stream_adopt = adopt_a_stranger;
    table->stream_export = export_latest;
  }
}

/* Events: fixed points in a stream's work. */
#ifndef PDRT_EVENT_H
#define PDRT_EVENT_H

#include <pdrt/handles.h>
#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_EVENT_TIMED 1u

/* Makes an event that completes when the work queued on `stream` so far has. It may outlive the
 * stream. `flags` is 0 or PDRT_EVENT_TIMED. */
PDRT_API pdrt_status pdrt_event_record(pdrt_stream *stream, uint32_t flags, pdrt_event **out_event);
PDRT_API void pdrt_event_retain(pdrt_event *event);
PDRT_API void pdrt_event_release(pdrt_event *event);

PDRT_API pdrt_status pdrt_event_query(pdrt_event *event, bool *out_complete);

/* Blocks until the event completes, though not for callbacks. Reports errors as pdrt_stream_wait
 * does. */
PDRT_API pdrt_status pdrt_event_wait(pdrt_event *event);

/* Makes later work on `stream` wait for the event. This blocks the caller only where the event is
 * of another device, or the stream is the CPU's default one. */
PDRT_API pdrt_status pdrt_stream_wait_event(pdrt_stream *stream, pdrt_event *event);

/* Waits for two timed events of one device, and gives the time from the first to the second. The
 * CPU's default stream has a clock of its own, so its events compare only with each other. */
PDRT_API pdrt_status pdrt_event_elapsed(pdrt_event *start, pdrt_event *end,
                                        double *out_milliseconds);

PDRT_END_DECLARATIONS

#endif

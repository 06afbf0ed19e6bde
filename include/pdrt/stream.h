/* Streams: queues of work on one device.
 *
 * Work on a stream runs in order. pdrt knows which buffers each operation reads and writes, so work
 * that conflicts with earlier work on another stream waits for it, as does a read by the host, with
 * no call from the user. Events are needed only for memory that pdrt cannot see. */
#ifndef PDRT_STREAM_H
#define PDRT_STREAM_H

#include <pdrt/backend.h>
#include <pdrt/handles.h>

PDRT_BEGIN_DECLARATIONS

/* Makes an asynchronous stream, on the CPU too. */
PDRT_API pdrt_status pdrt_stream_create(pdrt_device *device, pdrt_stream **out_stream);

/* Wraps a stream of the host's, such as a CUstream or hipStream_t; NULL is the vendor's stream 0.
 * pdrt never destroys it. The last release waits for its work, after which the host may. */
PDRT_API pdrt_status pdrt_stream_adopt(pdrt_device *device, void *native, pdrt_stream **out_stream);

/* Gives the vendor's stream. From now on, freeing memory that was allocated on this stream counts
 * as coming after whatever the host has queued there. */
PDRT_API pdrt_status pdrt_stream_export(pdrt_stream *stream, void **out_native);

PDRT_API void pdrt_stream_retain(pdrt_stream *stream);
/* Does not wait: work and callbacks that are still queued run as they would have. */
PDRT_API void pdrt_stream_release(pdrt_stream *stream);

/* Borrowed. */
PDRT_API pdrt_device *pdrt_stream_device(const pdrt_stream *stream);

/* Blocks until the work and the callbacks queued so far have finished. Reports a device error, or
 * once, an id out of range that this work met. Called from a callback, it fails with PDRT_DEADLOCK
 * if the stream has a callback that has not finished. */
PDRT_API pdrt_status pdrt_stream_wait(pdrt_stream *stream);

typedef void (*pdrt_callback)(void *user, pdrt_status status);

/* Calls `callback` exactly once, after the work queued so far, with the device's error if it has
 * failed. A runtime's callbacks run one at a time on a thread of its own, and may call pdrt. They
 * do not hold up later work on the stream. */
PDRT_API pdrt_status pdrt_stream_callback(pdrt_stream *stream, pdrt_callback callback, void *user);

/* Sets how many CPU threads this stream's later work may use; 0 restores the default. Results do
 * not depend on it. */
PDRT_API pdrt_status pdrt_stream_set_threads(pdrt_stream *stream, uint32_t count);

/* Waits for the stream's work, calls `function` once for each of its threads with that thread's
 * index and their count, and returns when all have. The calls may run one after another, so they
 * must not wait for each other. */
PDRT_API pdrt_status pdrt_stream_run_threads(pdrt_stream *stream, pdrt_thread_function function,
                                             void *user);

/* Brackets work of the host's own that reads and writes these buffers. After begin, whatever the
 * host queues on the native stream is ordered after conflicting work; where the backend has no
 * native streams, begin blocks until the host may touch the memory itself. After end, conflicting
 * work waits for the host's. The bracket keeps the buffers alive, and end frees it even when it
 * fails. */
typedef struct pdrt_bracket pdrt_bracket;
PDRT_API pdrt_status pdrt_stream_begin(pdrt_stream *stream, pdrt_buffer *const *reads,
                                       size_t read_count, pdrt_buffer *const *writes,
                                       size_t write_count, pdrt_bracket **out_bracket);
PDRT_API pdrt_status pdrt_stream_end(pdrt_bracket *bracket);

PDRT_END_DECLARATIONS

#endif

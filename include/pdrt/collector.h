/* Collectors gather objects that are no longer wanted, and release them in batches.
 *
 * Every object is released exactly once. A collector is also flushed, with no callback, by an
 * allocation on its device that would otherwise fail. Release functions and callbacks run with no
 * lock held and may call pdrt, this collector included. */
#ifndef PDRT_COLLECTOR_H
#define PDRT_COLLECTOR_H

#include <pdrt/buffer.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_collector pdrt_collector;

typedef enum pdrt_collector_mode {
  /* In the caller's thread. Buffers are safe in any mode, since freeing them is stream-ordered. */
  PDRT_COLLECTOR_IMMEDIATE,
  /* After all the work queued on the compute stream so far, by a callback on that stream. */
  PDRT_COLLECTOR_STREAM,
  /* Likewise, but by a callback on a stream of the collector's own that waits for an event, so that
   * the compute stream never stalls. */
  PDRT_COLLECTOR_SIDE_STREAM
} pdrt_collector_mode;

typedef struct pdrt_collector_options {
  size_t struct_size;
  pdrt_collector_mode mode;
  pdrt_stream *stream; /* the compute stream, which is retained; NULL is the default one */
  /* Bytes to gather before releasing; negative: only on flush. 0 means the setting
   * PDRT_COLLECT_THRESHOLD, unless `has_threshold` says that it is meant. */
  int64_t threshold;
  bool has_threshold;
} pdrt_collector_options;

PDRT_API pdrt_status pdrt_collector_create(pdrt_device *device,
                                           const pdrt_collector_options *options,
                                           pdrt_collector **out_collector);
PDRT_API void pdrt_collector_retain(pdrt_collector *collector);
/* The last release flushes and waits. */
PDRT_API void pdrt_collector_release(pdrt_collector *collector);

/* Anything that can be released: a buffer, a value taken from a scope, an object of the host's. */
typedef struct pdrt_garbage {
  void *object;
  void (*release)(void *object);
  size_t bytes;
  /* Of the objects gathered together that share an identity, only the first counts its bytes. Give
   * the pdrt_buffer for whatever holds one, and NULL for what shares nothing. */
  const void *identity;
} pdrt_garbage;

/* Describes one reference to a buffer. */
PDRT_API pdrt_garbage pdrt_buffer_as_garbage(pdrt_buffer *buffer);

typedef void (*pdrt_collector_callback)(void *user);

/* Takes over the objects, unless it fails. If the gathered bytes then reach the threshold, all that
 * is gathered becomes a batch, `callback` (which may be NULL) runs in this thread, and the batch is
 * released as the mode says. What the callback adds belongs to the next batch. */
PDRT_API pdrt_status pdrt_collector_add(pdrt_collector *collector, const pdrt_garbage *objects,
                                        size_t count, pdrt_collector_callback callback, void *user);

/* The same, taking over one reference to each buffer. */
PDRT_API pdrt_status pdrt_collector_add_buffers(pdrt_collector *collector,
                                                pdrt_buffer *const *buffers, size_t count,
                                                pdrt_collector_callback callback, void *user);

/* Makes a batch of what is gathered, and releases it as the mode says. */
PDRT_API pdrt_status pdrt_collector_flush(pdrt_collector *collector);

/* Blocks until the batches made so far are released, which this thread may do itself. What is
 * gathered stays gathered. From a release function or a stream's callback, it may return while
 * other threads are still in release functions. Reports a device error, after releasing. */
PDRT_API pdrt_status pdrt_collector_wait(pdrt_collector *collector);

/* Flushes, waits and zeroes the counters. */
PDRT_API pdrt_status pdrt_collector_reset(pdrt_collector *collector);

/* The collector's own stream if it has one, or else the compute stream. Borrowed. */
PDRT_API pdrt_stream *pdrt_collector_stream(const pdrt_collector *collector);

typedef struct pdrt_collector_counts {
  size_t struct_size;
  size_t gathered_objects, gathered_bytes; /* below the threshold */
  size_t waiting_objects, waiting_bytes;   /* in batches that are not wholly released */
  /* Since the last reset. */
  uint64_t released_objects, released_bytes;
  uint64_t released_batches;
} pdrt_collector_counts;

PDRT_API pdrt_status pdrt_collector_statistics(pdrt_collector *collector,
                                               pdrt_collector_counts *out_counts);

PDRT_END_DECLARATIONS

#endif

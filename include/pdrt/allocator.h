/* A device's caching allocator, which all its buffers and vectors come from.
 *
 * An allocation that finds no room first flushes the device's collectors, waits for pending frees
 * and gives back the cache. Only then does it fail, with PDRT_OUT_OF_MEMORY and a message that
 * accounts for every reserved byte.
 *
 * Pinned memory has accounts of its own and no limit, except on a device whose memory the host can
 * address: there both kinds are device memory. */
#ifndef PDRT_ALLOCATOR_H
#define PDRT_ALLOCATOR_H

#include <pdrt/buffer.h>

PDRT_BEGIN_DECLARATIONS

/* Gives uninitialised memory that pdrt does not track. Device memory is ready for work that is
 * queued on the options' stream from now on; any other user must first wait for that stream. Pinned
 * memory is ready at once. 0 bytes give NULL.
 * The address does not keep the device open, and closing the device frees it. */
PDRT_API pdrt_status pdrt_allocator_allocate(pdrt_device *device, size_t bytes,
                                             const pdrt_buffer_options *options,
                                             void **out_address);

/* Frees, without waiting, after the work queued so far on `stream` and on the stream of the
 * allocation. Accepts a NULL address, and refuses any other that is not currently allocated. */
PDRT_API pdrt_status pdrt_allocator_free(pdrt_device *device, void *address, pdrt_stream *stream);

/* Caps the device memory that is reserved, in place of PDRT_MEMORY_LIMIT; SIZE_MAX is no cap.
 * Fails with PDRT_OUT_OF_MEMORY if what is reserved cannot be brought below it. */
PDRT_API pdrt_status pdrt_allocator_set_limit(pdrt_device *device, size_t bytes);

/* Waits for pending frees, then returns all the memory that it can to the backend. */
PDRT_API pdrt_status pdrt_allocator_trim(pdrt_device *device);

/* In bytes, but for the last three. Always, live + pending + cached + padding = reserved. */
typedef struct pdrt_memory_statistics {
  size_t struct_size;
  size_t live;     /* asked for, and not yet released */
  size_t pending;  /* released, but not reusable until queued work has finished */
  size_t cached;   /* reusable, at least by the stream that it was allocated on */
  size_t padding;  /* added to live requests for alignment */
  size_t reserved; /* taken from the backend */
  size_t peak_live, peak_pending, peak_cached, peak_padding, peak_reserved;
  size_t largest_hole; /* in the cache */
  size_t limit;        /* SIZE_MAX for none */
  size_t live_blocks;
  uint64_t allocations;
  uint64_t backend_allocations; /* calls that allocated or mapped memory */
} pdrt_memory_statistics;

/* Does not wait. */
PDRT_API pdrt_status pdrt_allocator_statistics(pdrt_device *device, pdrt_memory_kind kind,
                                               pdrt_memory_statistics *out_statistics);

/* Lowers each peak to the present value. */
PDRT_API pdrt_status pdrt_allocator_reset_peaks(pdrt_device *device);

/* An owner's name is cut to the whole UTF-8 characters that fit in this, with its terminator. */
#define PDRT_OWNER_CAPACITY 64

typedef struct pdrt_memory_owner {
  char name[PDRT_OWNER_CAPACITY]; /* empty for the allocations that gave none */
  size_t bytes;
  size_t blocks;
} pdrt_memory_owner;

/* Adds up live bytes by owner, and writes the largest `capacity` owners, largest first.
 * `out_count` gets the number of owners, which may be greater. */
PDRT_API pdrt_status pdrt_allocator_owners(pdrt_device *device, pdrt_memory_kind kind,
                                           pdrt_memory_owner *out_owners, size_t capacity,
                                           size_t *out_count);

/* Starts a log of the lifetimes of device memory, beginning with what is live. A request that is
 * refused for want of room is logged too, as if freed at once. */
PDRT_API pdrt_status pdrt_allocator_start_recording(pdrt_device *device);

/* Ends the log and writes it, whole or not at all, as the CSV that `pdrt replay` reads. A NULL path
 * discards it. If the file cannot be written, recording goes on. */
PDRT_API pdrt_status pdrt_allocator_stop_recording(pdrt_device *device, const char *path);

PDRT_END_DECLARATIONS

#endif

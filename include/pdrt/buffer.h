/* Buffers: counted bytes on a device, in pinned memory, or wrapped from the host. */
#ifndef PDRT_BUFFER_H
#define PDRT_BUFFER_H

#include <pdrt/handles.h>
#include <pdrt/status.h>
#include <pdrt/types.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_buffer_options {
  size_t struct_size;
  pdrt_memory_kind kind; /* PDRT_MEMORY_DEVICE or PDRT_MEMORY_PINNED */
  /* The stream that will mostly use it; NULL is the default one. Once released, the memory can be
   * reused there at once, and elsewhere when its uses have finished. */
  pdrt_stream *stream;
  const char *owner; /* a name for memory reports; copied */
} pdrt_buffer_options;

/* Takes uninitialised bytes from the device's caching allocator. */
PDRT_API pdrt_status pdrt_buffer_create(pdrt_device *device, size_t bytes,
                                        const pdrt_buffer_options *options,
                                        pdrt_buffer **out_buffer);

typedef void (*pdrt_deleter)(void *user, void *address);

/* Wraps memory that the caller owns. Work on wraps that overlap is ordered as if they were one.
 * `deleter` runs once the buffer has been released and its work has finished, possibly on the
 * runtime's callback thread; it does not run if this call fails. Without a deleter the last release
 * waits for that work, so that the caller may then free the memory. */
PDRT_API pdrt_status pdrt_buffer_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                                      size_t bytes, pdrt_deleter deleter, void *user,
                                      pdrt_buffer **out_buffer);

PDRT_API void pdrt_buffer_retain(pdrt_buffer *buffer);
/* Safe while work on the buffer is still queued. */
PDRT_API void pdrt_buffer_release(pdrt_buffer *buffer);

/* Borrowed. */
PDRT_API pdrt_device *pdrt_buffer_device(const pdrt_buffer *buffer);
PDRT_API size_t pdrt_buffer_bytes(const pdrt_buffer *buffer);
PDRT_API pdrt_memory_kind pdrt_buffer_kind(const pdrt_buffer *buffer);

/* Gives the address of the first byte, without waiting. Use it after pdrt_buffer_wait, or between
 * pdrt_stream_begin and pdrt_stream_end. */
PDRT_API pdrt_status pdrt_buffer_address(pdrt_buffer *buffer, void **out_address);

typedef enum pdrt_access {
  PDRT_READ,
  PDRT_WRITE,    /* and perhaps read */
  PDRT_OVERWRITE /* write all of it, and read nothing */
} pdrt_access;

/* Blocks until no queued work conflicts with such an access. Unless it overwrites, it also reports
 * an id out of range that the contents were computed from. */
PDRT_API pdrt_status pdrt_buffer_wait(pdrt_buffer *buffer, pdrt_access access);

PDRT_END_DECLARATIONS

#endif

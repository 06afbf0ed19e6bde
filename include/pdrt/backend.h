/* The plugin ABI. A plugin is a shared object that exports pdrt_backend_entry and links nothing of
 * pdrt. The core reaches every device, the CPU included, only through the table that it returns.
 *
 * Versions. Structs begin with their size and only grow at the end, so a table that is shorter or
 * longer than the core's loads, and entries past its end count as NULL. Another major version is
 * refused.
 *
 * Calls. Any entry may be called from any thread, and several at once, even on one stream. There is
 * no current device. An entry that fails returns host->fail(...) and has queued nothing. It never
 * aborts, exits or prints, and neither heeds nor changes the caller's floating-point mode. Structs
 * and arrays passed in are valid only during the call.
 *
 * Order. Work queued on a stream runs in order, at any time from the call that queues it to the
 * return of a wait that covers it. Streams are unordered but for stream_wait_event. The core keeps
 * memory, kernels and streams alive until the work that uses them has finished.
 *
 * Device errors. After one, queued work may be dropped. Every callback still runs once, with the
 * error; every wait and query returns it; and the entries that release things still work. */
#ifndef PDRT_BACKEND_H
#define PDRT_BACKEND_H

#include <pdrt/ir.h>
#include <pdrt/status.h>
#include <pdrt/types.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_BACKEND_ABI_MAJOR 1
#define PDRT_BACKEND_ABI_MINOR 0

/* Each plugin completes these four types as it likes. */
typedef struct pdrt_backend_device pdrt_backend_device;
typedef struct pdrt_backend_stream pdrt_backend_stream;
typedef struct pdrt_backend_event pdrt_backend_event;
typedef struct pdrt_backend_kernel pdrt_backend_kernel;

/* What the core lends to a plugin. It, and the text that it returns, outlive the devices that were
 * opened with it. Two runtimes in one process lend two of these to the same table. */
typedef struct pdrt_backend_host pdrt_backend_host;
struct pdrt_backend_host {
  size_t struct_size;
  /* Sets the calling thread's error message and returns `status`. */
  pdrt_status (*fail)(pdrt_status status, const char *format, ...) PDRT_PRINTF(2, 3);
  void (*log)(const pdrt_backend_host *host, pdrt_log_level level, const char *format, ...)
      PDRT_PRINTF(3, 4);
  /* A key of this backend's section in plugins.conf, or NULL. */
  const char *(*option)(const pdrt_backend_host *host, const char *key);
  /* A setting by the name of its variable, such as "PDRT_THREADS". The text is known to be valid.
   * NULL where neither the host nor the environment set it. */
  const char *(*setting)(const pdrt_backend_host *host, const char *name);
  /* Zeroed memory for bookkeeping, aligned as by malloc. NULL, with the error message set, means
   * PDRT_OUT_OF_HOST_MEMORY. */
  void *(*allocate)(size_t bytes);
  void (*free)(void *address);
};

typedef struct pdrt_device_info {
  size_t struct_size;
  char name[128];
  char architecture[32]; /* such as "avx512", "sm_90" or "gfx90a" */
  uint64_t memory_bytes;
  size_t alignment;     /* of both kinds of memory: a power of two, at least 64 */
  size_t page_bytes;    /* of virtual ranges: a power of two, or 0 where the device has none */
  uint32_t threads;     /* that host_run uses by default, or 0 without that group */
  bool host_accessible; /* the host can read and write device memory */
  bool inline_streams;  /* stream_create accepts PDRT_BACKEND_STREAM_INLINE */
} pdrt_device_info;

/* Work on such a stream has finished when the call that queues it returns. The core makes one such
 * call at a time, and never passes the stream to an entry for events or callbacks. */
#define PDRT_BACKEND_STREAM_INLINE 1u
#define PDRT_BACKEND_EVENT_TIMED 1u

typedef enum pdrt_copy_direction {
  PDRT_COPY_HOST_TO_HOST,
  PDRT_COPY_HOST_TO_DEVICE,
  PDRT_COPY_DEVICE_TO_HOST,
  PDRT_COPY_DEVICE_TO_DEVICE
} pdrt_copy_direction;

/* Element (r, c) of matrix number i is element i * batch_stride + r * row_stride + c from
 * `address`, or where `transposed`, i * batch_stride + c * row_stride + r. */
typedef struct pdrt_backend_matrix {
  void *address;
  uint64_t row_stride;
  uint64_t batch_stride; /* 0 broadcasts */
  bool transposed;
} pdrt_backend_matrix;

/* `batch` products of a (m by k) and b (k by n) into c (m by n), which is never transposed and
 * overlaps nothing. Each result is fma(alpha, chain, beta * c). The chain starts at +0 and takes
 * chain = fma(a, b, chain) in order of k, neither padded nor split. Where beta is 0, c is not read
 * and +0 stands for beta * c. For f32, alpha and beta are exact in f32. Only k may be 0. */
typedef struct pdrt_backend_matmul {
  size_t struct_size;
  pdrt_type type; /* PDRT_F32 or PDRT_F64 */
  uint64_t batch, m, n, k;
  double alpha, beta;
  pdrt_backend_matrix a, b, c;
} pdrt_backend_matmul;

typedef void (*pdrt_backend_callback)(void *user, pdrt_status status);
typedef void (*pdrt_thread_function)(void *user, uint32_t index, uint32_t count);

typedef struct pdrt_backend {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;
  const char *name;

  /* ---- Required: devices ---- */

  /* A working driver with no devices counts 0. A missing driver is PDRT_NO_DRIVER. */
  pdrt_status (*device_count)(const pdrt_backend_host *host, uint32_t *out_count);
  /* The caller zeroes `info` and sets its struct_size; fields past that size are not written.
   * Here and in device_open, an index past the count is PDRT_NO_DEVICE. */
  pdrt_status (*device_describe)(const pdrt_backend_host *host, uint32_t index,
                                 pdrt_device_info *info);
  /* A device may be open several times at once. */
  pdrt_status (*device_open)(const pdrt_backend_host *host, uint32_t index,
                             pdrt_backend_device **out_device);
  /* Called once everything made from the device has been released. */
  void (*device_close)(pdrt_backend_device *device);

  /* ---- Required: memory ---- */

  /* `kind` is PDRT_MEMORY_DEVICE or PDRT_MEMORY_PINNED, and `bytes` at least 1. Having no room is
   * PDRT_OUT_OF_MEMORY and leaves the device usable. Both entries may be slow: the core caches. */
  pdrt_status (*allocate)(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                          void **out_address);
  void (*free)(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes);
  /* Queues a copy of at least 1 byte between ranges that do not overlap. The host's side may be any
   * memory; unless it is pinned, the call may block. */
  pdrt_status (*copy)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                      pdrt_copy_direction direction, void *target, const void *source,
                      size_t bytes);

  /* ---- Required: streams and events ---- */

  pdrt_status (*stream_create)(pdrt_backend_device *device, uint32_t flags,
                               pdrt_backend_stream **out_stream);
  /* Called once the stream's work has finished, and never from a callback. */
  void (*stream_destroy)(pdrt_backend_device *device, pdrt_backend_stream *stream);
  /* Blocks until the work and the callbacks queued so far have finished. */
  pdrt_status (*stream_wait)(pdrt_backend_device *device, pdrt_backend_stream *stream);
  /* Makes later work wait, without blocking the host, for what the event covers now. The event
   * is of this device, and may then be recorded again or destroyed. */
  pdrt_status (*stream_wait_event)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_event *event);
  /* Calls `callback` exactly once, on any thread, after the work and callbacks queued before it.
   * A callback is brief and calls no entry of this table. */
  pdrt_status (*stream_callback)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                 pdrt_backend_callback callback, void *user);

  pdrt_status (*event_create)(pdrt_backend_device *device, uint32_t flags,
                              pdrt_backend_event **out_event);
  /* The event need not have completed, and its stream may be gone. */
  void (*event_destroy)(pdrt_backend_device *device, pdrt_backend_event *event);
  /* Makes the event cover the work queued on the stream so far. An event is recorded before any
   * other use, and stays valid after its stream is destroyed. */
  pdrt_status (*event_record)(pdrt_backend_device *device, pdrt_backend_event *event,
                              pdrt_backend_stream *stream);
  /* Never blocks. Repeated queries come to report completion without any wait. */
  pdrt_status (*event_query)(pdrt_backend_device *device, pdrt_backend_event *event,
                             bool *out_complete);
  pdrt_status (*event_wait)(pdrt_backend_device *device, pdrt_backend_event *event);

  /* Each group below is optional: its entries are all set, or all NULL. */

  /* ---- Kernels ---- */

  /* An opcode or type that the backend lacks or does not know is PDRT_UNSUPPORTED, with its name.
   */
  pdrt_status (*kernel_compile)(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                                pdrt_backend_kernel **out_kernel);
  void (*kernel_release)(pdrt_backend_device *device, pdrt_backend_kernel *kernel);
  /* Operands are in device memory. One kernel may be in flight on many streams. */
  pdrt_status (*kernel_launch)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                               pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch);

  /* ---- Matrix product ---- */

  pdrt_status (*matmul)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        const pdrt_backend_matmul *product);

  /* ---- Event timing ---- */

  /* Both events were created with PDRT_BACKEND_EVENT_TIMED, and have completed. */
  pdrt_status (*event_elapsed)(pdrt_backend_device *device, pdrt_backend_event *start,
                               pdrt_backend_event *end, double *out_milliseconds);

  /* ---- Virtual ranges: addresses and sizes are multiples of page_bytes ---- */

  /* Sets addresses aside, with no memory behind them. */
  pdrt_status (*range_reserve)(pdrt_backend_device *device, size_t bytes, void **out_address);
  /* The whole range, with nothing mapped. */
  void (*range_release)(pdrt_backend_device *device, void *address, size_t bytes);
  /* Puts device memory behind unmapped pages: all of them, or none and PDRT_OUT_OF_MEMORY. */
  pdrt_status (*range_map)(pdrt_backend_device *device, void *address, size_t bytes);
  /* Any run of mapped pages, however they were grouped when mapped. */
  void (*range_unmap)(pdrt_backend_device *device, void *address, size_t bytes);

  /* ---- Native streams ---- */

  /* Wraps a stream of the vendor's, which may be NULL. stream_destroy leaves that one alive. */
  pdrt_status (*stream_adopt)(pdrt_backend_device *device, void *native,
                              pdrt_backend_stream **out_stream);
  void *(*stream_export)(pdrt_backend_device *device, pdrt_backend_stream *stream);

  /* ---- Host threads ---- */

  /* Sets how many threads work queued from now on may use. 0 restores the default. */
  pdrt_status (*stream_set_threads)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                    uint32_t count);
  /* Calls `function` once for each index below the stream's thread count, in parallel where the
   * threads are free, and returns when all have. It is not queued: it runs now, and `function` may
   * call other entries. */
  pdrt_status (*host_run)(pdrt_backend_device *device, pdrt_backend_stream *stream,
                          pdrt_thread_function function, void *user);
} pdrt_backend;

/* The one symbol that a plugin exports. It does no work, and the table lasts for ever. */
PDRT_API const pdrt_backend *pdrt_backend_entry(void);

PDRT_END_DECLARATIONS

#endif

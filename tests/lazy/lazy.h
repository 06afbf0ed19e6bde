/* What the files of the plugin share. table.c takes one process-wide lock around every call, so
 * nothing else here thinks about threads. */
#ifndef PDRT_TESTS_LAZY_LAZY_H
#define PDRT_TESTS_LAZY_LAZY_H

#include "control.h"

#define LAZY_DEVICES 2
#define LAZY_PAGE_BYTES ((size_t)2 << 20)

/* The work queued on a stream up to some moment. Tickets rise across all streams. */
typedef struct lazy_place {
  uint64_t stream_id, ticket;
} lazy_place;

typedef enum lazy_work_kind {
  LAZY_WORK_COPY,
  LAZY_WORK_LAUNCH,
  LAZY_WORK_MATMUL,
  LAZY_WORK_CALLBACK,
  LAZY_WORK_WAIT,
  LAZY_WORK_STAMP
} lazy_work_kind;

/* Addresses in the union are those behind the device's, which the host can use. */
typedef struct lazy_work {
  struct lazy_work *next;
  uint64_t ticket;
  lazy_work_kind kind;
  union {
    struct {
      void *target;
      const void *source;
      size_t bytes;
    } copy;
    struct {
      pdrt_backend_kernel *kernel;
      pdrt_ir_launch arguments;
    } launch;
    pdrt_backend_matmul product;
    struct {
      pdrt_backend_callback function;
      void *user;
    } callback;
    lazy_place awaited;
    pdrt_backend_event *stamped; /* NULL once the event has moved on */
  };
  pdrt_ir_operand operands[]; /* of a launch, followed by its scalars */
} lazy_work;

struct pdrt_backend_stream {
  pdrt_backend_stream *next;
  pdrt_backend_device *device;
  uint64_t id;
  lazy_work *first, *last;
};

struct pdrt_backend_kernel {
  pdrt_backend_device *device;
  pdrt_backend_kernel *compiled; /* the CPU's */
  uint32_t operand_count, scalar_count;
};

struct pdrt_backend_device {
  pdrt_backend_device *next;
  const pdrt_backend_host *host;
  uint32_t index;
  uint64_t memory_bytes, queries;
  bool virtual_ranges;
  uint64_t objects; /* made from it and not yet released */
  char error[160];  /* empty while it works */
  const pdrt_backend *cpu;
  pdrt_backend_device *cpu_device;
  pdrt_backend_stream *cpu_stream;
};

extern lazy_counts lazy_totals;

/* ---- device.c ---- */

pdrt_status lazy_device_describe(const pdrt_backend_host *host, uint32_t index,
                                 pdrt_device_info *info);
pdrt_status lazy_device_open(const pdrt_backend_host *host, uint32_t index,
                             pdrt_backend_device **out_device);
void lazy_device_close(pdrt_backend_device *device);
/* Fails if the device has an error. */
pdrt_status lazy_device_check(const pdrt_backend_device *device);
/* The first reason stays. lazy_streams_abandon then empties the queues. */
void lazy_device_break(pdrt_backend_device *device, const char *reason);
void lazy_devices_break(const char *reason);
/* Counts a breach of the ABI, breaks the device, and fails. */
pdrt_status lazy_breach(pdrt_backend_device *device, const char *reason);

/* ---- memory.c ---- */

pdrt_status lazy_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                          void **out_address);
void lazy_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes);
pdrt_status lazy_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address);
void lazy_range_release(pdrt_backend_device *device, void *address, size_t bytes);
pdrt_status lazy_range_map(pdrt_backend_device *device, void *address, size_t bytes);
void lazy_range_unmap(pdrt_backend_device *device, void *address, size_t bytes);
/* The address at which the host reaches `bytes` that must be of `kind`, or NULL if they are not.
 * PDRT_MEMORY_HOST stands for anything but device memory. */
void *lazy_translate(const pdrt_backend_device *device, pdrt_memory_kind kind, const void *address,
                     size_t bytes);

/* ---- stream.c ---- */

pdrt_status lazy_stream_create(pdrt_backend_device *device, uint32_t flags,
                               pdrt_backend_stream **out_stream);
void lazy_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream);
/* Queues a copy of `work`, which takes `bytes`. */
pdrt_status lazy_stream_push(pdrt_backend_device *device, pdrt_backend_stream *stream,
                             const lazy_work *work, size_t bytes);
pdrt_status lazy_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream);
pdrt_status lazy_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_event *event);
void lazy_streams_finish(void);
/* Drops the work of broken devices, and runs their callbacks. */
void lazy_streams_abandon(void);
/* Whether queued work uses the kernel at `start`, or an address in the translated range. */
bool lazy_streams_use(const void *start, size_t bytes);

pdrt_status lazy_event_create(pdrt_backend_device *device, uint32_t flags,
                              pdrt_backend_event **out_event);
void lazy_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status lazy_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                              pdrt_backend_stream *stream);
pdrt_status lazy_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                             bool *out_complete);
pdrt_status lazy_event_wait(pdrt_backend_device *device, pdrt_backend_event *event);
pdrt_status lazy_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                               pdrt_backend_event *end, double *out_milliseconds);

/* ---- work.c ---- */

pdrt_status lazy_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                      pdrt_copy_direction direction, void *target, const void *source,
                      size_t bytes);
pdrt_status lazy_kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                                pdrt_backend_kernel **out_kernel);
void lazy_kernel_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel);
pdrt_status lazy_kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                               pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch);
pdrt_status lazy_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        const pdrt_backend_matmul *product);
/* Both are for copies, launches and products. */
void lazy_work_run(pdrt_backend_device *device, const lazy_work *work);
bool lazy_work_uses(const lazy_work *work, const void *start, size_t bytes);

#endif

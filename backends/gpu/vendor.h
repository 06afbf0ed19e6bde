/* What differs between the vendors. backends/cuda and backends/hip each define all of this. */
#ifndef PDRT_GPU_VENDOR_H
#define PDRT_GPU_VENDOR_H

#include <pdrt/backend.h>

/* One of the driver's own codes. Both drivers use 0 for success. */
typedef int vendor_result;

typedef enum vendor_outcome {
  VENDOR_DONE,
  VENDOR_NOT_READY,
  VENDOR_NO_ROOM,
  VENDOR_FAULT, /* the device failed, and stays so */
  VENDOR_REFUSED
} vendor_outcome;

extern const char vendor_backend_name[];

/* Makes no call to the driver. */
vendor_outcome vendor_classify(vendor_result result);
const char *vendor_result_name(vendor_result result);

/* ---- Devices ---- */

/* Loads and starts the driver. It is called until it succeeds, by one thread at a time, and before
 * anything below. */
pdrt_status vendor_start(const pdrt_backend_host *host, uint32_t *out_device_count);
/* Sets the name, architecture, memory_bytes and page_bytes. */
vendor_result vendor_describe(uint32_t index, pdrt_device_info *info);

typedef struct vendor_context {
  int device;
  void *handle;
} vendor_context;

vendor_result vendor_context_retain(uint32_t index, vendor_context *out_context);
void vendor_context_release(const vendor_context *context);

/* What the calling thread had bound before. */
typedef struct vendor_binding {
  bool changed;
  int device;
} vendor_binding;

/* The calls below, down to the compiler's, are made between these two. */
vendor_result vendor_bind(const vendor_context *context, vendor_binding *out_binding);
void vendor_unbind(const vendor_binding *binding);

/* ---- Memory ---- */

vendor_result vendor_allocate(pdrt_memory_kind kind, size_t bytes, void **out_address);
vendor_result vendor_free(pdrt_memory_kind kind, void *address);
/* Any direction but host to host. */
vendor_result vendor_copy(void *stream, pdrt_copy_direction direction, void *target,
                          const void *source, size_t bytes);

/* Defined only where PDRT_GPU_HAS_RANGES is. A page is unmapped as it was mapped, by itself. */
vendor_result vendor_range_reserve(size_t bytes, size_t page_bytes, void **out_address);
vendor_result vendor_range_release(void *address, size_t bytes);
vendor_result vendor_page_map(const vendor_context *context, void *address, size_t page_bytes);
vendor_result vendor_pages_enable(const vendor_context *context, void *address, size_t bytes);
vendor_result vendor_page_unmap(void *address, size_t page_bytes);

/* ---- Streams and events ---- */

/* `run` is called once, by a thread of the driver's. */
typedef struct vendor_callback {
  void (*run)(struct vendor_callback *callback, vendor_result result);
} vendor_callback;

vendor_result vendor_stream_create(void **out_stream);
vendor_result vendor_stream_destroy(void *stream);
vendor_result vendor_stream_wait(void *stream);
vendor_result vendor_stream_wait_event(void *stream, void *event);
vendor_result vendor_stream_callback(void *stream, vendor_callback *callback);
vendor_result vendor_stream_is_capturing(void *stream, bool *out_capturing);
vendor_result vendor_stream_belongs(void *stream, const vendor_context *context, bool *out_belongs);
/* Whether this is the handle that names another stream in each thread. */
bool vendor_stream_is_per_thread(void *stream);

vendor_result vendor_event_create(bool timed, void **out_event);
vendor_result vendor_event_destroy(void *event);
vendor_result vendor_event_record(void *event, void *stream);
vendor_result vendor_event_query(void *event);
vendor_result vendor_event_wait(void *event);
vendor_result vendor_event_elapsed(void *start, void *end, float *out_milliseconds);

/* ---- Kernels ---- */

typedef struct vendor_launch {
  uint32_t blocks_x, blocks_y, threads;
  void *parameters; /* laid out as the kernel takes them */
  size_t parameter_bytes;
} vendor_launch;

vendor_result vendor_module_load(const void *image, void **out_module);
vendor_result vendor_module_unload(void *module);
vendor_result vendor_module_function(void *module, const char *name, void **out_function);
vendor_result vendor_function_launch(void *function, void *stream, const vendor_launch *launch);

/* ---- The run-time compiler ---- */

typedef struct gpu_compiler gpu_compiler;

/* Finds a compiler library that knows the architecture, and fills `compiler` from it. */
pdrt_status vendor_compiler_open(const pdrt_backend_host *host, const char *architecture,
                                 gpu_compiler *compiler);

#endif

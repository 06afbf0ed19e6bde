/* A driver that runs on the host, for tests. It is strict about the vendors' rules, and lazy: work
 * runs only when a wait needs it, or a little after a callback or repeated queries ask for it. The
 * vendors' interfaces are thin layers over this one. Calls apply to the thread's bound device. */
#ifndef PDRT_STANDIN_DRIVER_H
#define PDRT_STANDIN_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "control.h"

/* A result is one of these, which have the same numbers in CUDA and in HIP. */
enum {
  STANDIN_OK = 0,
  STANDIN_INVALID_VALUE = 1,
  STANDIN_OUT_OF_MEMORY = 2,
  STANDIN_NOT_INITIALIZED = 3,
  STANDIN_NO_DEVICE = 100,
  STANDIN_INVALID_DEVICE = 101,
  STANDIN_INVALID_IMAGE = 200,
  STANDIN_INVALID_CONTEXT = 201,
  STANDIN_INVALID_HANDLE = 400,
  STANDIN_NOT_READY = 600,
  STANDIN_ILLEGAL_ADDRESS = 700,
  STANDIN_NOT_SUPPORTED = 801,
  STANDIN_CAPTURING = 900
};

#define STANDIN_DEVICE_NAME "Stand-in (not a GPU)"
#define STANDIN_MEMORY_BYTES ((size_t)8 << 30)
#define STANDIN_PAGE_BYTES ((size_t)2 << 20)
#define STANDIN_MAX_DEVICES 8

#define STANDIN_TRY(call)                  \
  do {                                     \
    int tried_result = (call);             \
    if (tried_result) return tried_result; \
  } while (0)

#pragma GCC visibility push(default)

/* ---- Devices ---- */

int standin_start(void);
int standin_device_count(void);
const char *standin_architecture(const char *usual);
const char *standin_result_name(int result);
void standin_add_objects(long change);

/* Counts and tells a broken rule, and returns `result`. */
int standin_misuse(int result, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each call begins with one of these. All refuse a forked child and a callback. The second also
 * needs a bound device; the third a device that has not failed; and the last can be made to fail.
 */
int standin_check_device(int device);
int standin_check_bound(void);
int standin_check_well(void);
int standin_check_making(void);

/* 0, or the device's fault. */
int standin_fault(int device);

/* ---- Memory ---- */

typedef enum standin_memory { STANDIN_DEVICE, STANDIN_PINNED, STANDIN_RANGE } standin_memory;

int standin_allocate(standin_memory kind, size_t bytes, void **out_address);
/* `bytes` is checked for a range alone. */
int standin_free(standin_memory kind, void *address, size_t bytes);
int standin_map(void *address, size_t bytes);
int standin_enable(void *address, size_t bytes);
int standin_unmap(void *address, size_t bytes);

/* ---- Streams and events. A NULL stream is the device's own. ---- */

typedef struct standin_callback {
  void (*function)(void); /* the vendor's type, which `relay` knows */
  void *user;
  void (*relay)(const struct standin_callback *callback, void *stream, int result);
} standin_callback;

int standin_stream_create(bool blocking, void *out_stream);
int standin_stream_destroy(void *stream);
int standin_stream_wait(void *stream);
int standin_stream_wait_event(void *stream, void *event);
int standin_stream_callback(void *stream, standin_callback callback);
int standin_stream_describe(void *stream, int *out_device, bool *out_capturing);
int standin_copy(void *stream, void *target, bool to_device, const void *source, bool from_device,
                 size_t bytes);

int standin_event_create(bool timed, void *out_event);
int standin_event_destroy(void *event);
int standin_event_record(void *event, void *stream);
int standin_event_query(void *event);
int standin_event_wait(void *event);
int standin_event_elapsed(void *start, void *end, float *out_milliseconds);

/* ---- Kernels ---- */

/* The run-time compiler only notes the options; the host's compiler runs when a kernel is loaded.
 * These return 0 or 1. `no_contraction` is the vendor's option for that. */
int standin_program_create(void *out_program, const char *source);
int standin_program_compile(void *program, int count, const char *const *options,
                            const char *no_contraction);
const char *standin_program_image(void *program);
void standin_program_destroy(void *program_address);

typedef struct standin_launch {
  unsigned grid[3], block[3];
  void **arguments; /* the address of each, or NULL where there is a buffer */
  const void *buffer;
  size_t buffer_bytes;
} standin_launch;

int standin_module_load(void *out_module, const void *image, const char *architecture);
int standin_module_unload(void *module);
int standin_module_function(void *out_function, void *module, const char *name);
int standin_launch_kernel(void *function, void *stream, const standin_launch *launch);

#pragma GCC visibility pop

#endif

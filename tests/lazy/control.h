/* `lazy` is a backend for tests, as unforgiving as backend.h allows. It has two devices whose
 * addresses fault when the host touches them, and no inline streams or host threads. Queued work
 * and callbacks run only when a wait covers them, in the waiting thread, or once an event that
 * covers them has been queried several times. Fresh memory holds LAZY_POISON.
 *
 * It checks the caller's side of the ABI. A breach, such as freeing memory that queued work uses,
 * is counted and becomes a device error whose message names it.
 *
 * Keys in plugins.conf: `virtual_ranges` (1 or 0), `memory_bytes` (of each device) and `queries`
 * (how many report an event as incomplete). The tests' file has the sections `lazy` and
 * `lazy_segments`, which has no virtual ranges.
 *
 * Link the target pdrt_lazy_control to use this header. Everything here is process-wide. */
#ifndef PDRT_TESTS_LAZY_CONTROL_H
#define PDRT_TESTS_LAZY_CONTROL_H

#include <dlfcn.h>

#include <pdrt/backend.h>

/* A NaN in every float type, and -1 as an index. */
#define LAZY_POISON 0xff

typedef enum lazy_entry {
  LAZY_DEVICE_COUNT,
  LAZY_DEVICE_DESCRIBE,
  LAZY_DEVICE_OPEN,
  LAZY_DEVICE_CLOSE,
  LAZY_ALLOCATE,
  LAZY_FREE,
  LAZY_COPY,
  LAZY_STREAM_CREATE,
  LAZY_STREAM_DESTROY,
  LAZY_STREAM_WAIT,
  LAZY_STREAM_WAIT_EVENT,
  LAZY_STREAM_CALLBACK,
  LAZY_EVENT_CREATE,
  LAZY_EVENT_DESTROY,
  LAZY_EVENT_RECORD,
  LAZY_EVENT_QUERY,
  LAZY_EVENT_WAIT,
  LAZY_KERNEL_COMPILE,
  LAZY_KERNEL_RELEASE,
  LAZY_KERNEL_LAUNCH,
  LAZY_MATMUL,
  LAZY_EVENT_ELAPSED,
  LAZY_RANGE_RESERVE,
  LAZY_RANGE_RELEASE,
  LAZY_RANGE_MAP,
  LAZY_RANGE_UNMAP,
  LAZY_ANY_ENTRY
} lazy_entry;

typedef struct lazy_counts {
  /* Since the last reset. */
  uint64_t calls[LAZY_ANY_ENTRY + 1];                    /* the last is the total */
  uint64_t copied_bytes[PDRT_COPY_DEVICE_TO_DEVICE + 1]; /* by direction, as they are queued */
  uint64_t injected_failures;
  uint64_t breaches;
  char first_breach[160];

  /* Now. */
  struct {
    uint64_t devices, streams, events, kernels, allocations, ranges;
    uint64_t device_bytes; /* allocated or mapped */
    uint64_t pinned_bytes;
    uint64_t queued; /* copies, launches, products and callbacks that have not run */
  } live;
} lazy_counts;

typedef struct lazy_control {
  lazy_counts (*counts)(void);
  /* Zeroes the counts that are not `live`, and cancels fail_call. */
  void (*reset)(void);
  /* Fails the nth call from now (1 is the next) of `entry`, or of any entry that returns a status.
   * `allocate` and the ranges fail with PDRT_OUT_OF_MEMORY, and the others with PDRT_DEVICE_ERROR.
   * The device stays usable, unless the call was a wait or a query. */
  void (*fail_call)(lazy_entry entry, uint64_t nth);
  /* Gives every open device an error that lasts until it is closed. Queued work is dropped, and
   * queued callbacks run with the error before this returns. */
  void (*break_devices)(void);
  /* Runs all that is queued, as a real device does in time with no call from the core. */
  void (*run_queued)(void);
} lazy_control;

PDRT_API const lazy_control *lazy_control_entry(void);

/* Loads the plugin if the runtime has not. NULL if that fails. */
static inline const lazy_control *lazy_control_load(void) {
  void *library = dlopen(LAZY_LIBRARY, RTLD_NOW);
  if (!library) return NULL;
  const lazy_control *(*entry)(void);
  *(void **)&entry = dlsym(library, "lazy_control_entry");
  return entry ? entry() : NULL;
}

#endif

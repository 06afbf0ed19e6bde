/* The entries, each of which takes the lock, is counted and may be made to fail; and the controls.
 */
#include <pthread.h>

#include "lazy.h"

lazy_counts lazy_totals;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lazy_entry failing_entry;
static uint64_t calls_until_failure; /* 0 where none is planned */

static void enter(lazy_entry entry) {
  pthread_mutex_lock(&lock);
  lazy_totals.calls[entry]++;
  lazy_totals.calls[LAZY_ANY_ENTRY]++;
}

static pdrt_status leave(pdrt_status status) {
  lazy_streams_abandon();
  pthread_mutex_unlock(&lock);
  return status;
}

static pdrt_status inject_failure(const pdrt_backend_host *host, pdrt_backend_device *device,
                                  lazy_entry entry) {
  if (failing_entry != entry && failing_entry != LAZY_ANY_ENTRY) return PDRT_OK;
  if (calls_until_failure == 0 || --calls_until_failure > 0) return PDRT_OK;
  lazy_totals.injected_failures++;
  if (entry == LAZY_STREAM_WAIT || entry == LAZY_EVENT_WAIT || entry == LAZY_EVENT_QUERY) {
    lazy_device_break(device, "injected failure");
  }
  bool takes_memory =
      entry == LAZY_ALLOCATE || entry == LAZY_RANGE_RESERVE || entry == LAZY_RANGE_MAP;
  return host->fail(takes_memory ? PDRT_OUT_OF_MEMORY : PDRT_DEVICE_ERROR,
                    "lazy: injected failure");
}

/* Both hold the lock on return only if they succeed. */
static pdrt_status admit_host(const pdrt_backend_host *host, lazy_entry entry) {
  enter(entry);
  pdrt_status status = inject_failure(host, NULL, entry);
  return status == PDRT_OK ? PDRT_OK : leave(status);
}

static pdrt_status admit(pdrt_backend_device *device, lazy_entry entry) {
  enter(entry);
  pdrt_status status = lazy_device_check(device);
  if (status == PDRT_OK) status = inject_failure(device->host, device, entry);
  return status == PDRT_OK ? PDRT_OK : leave(status);
}

static pdrt_status device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  PDRT_TRY(admit_host(host, LAZY_DEVICE_COUNT));
  *out_count = LAZY_DEVICES;
  return leave(PDRT_OK);
}

static pdrt_status device_describe(const pdrt_backend_host *host, uint32_t index,
                                   pdrt_device_info *info) {
  PDRT_TRY(admit_host(host, LAZY_DEVICE_DESCRIBE));
  return leave(lazy_device_describe(host, index, info));
}

static pdrt_status device_open(const pdrt_backend_host *host, uint32_t index,
                               pdrt_backend_device **out_device) {
  PDRT_TRY(admit_host(host, LAZY_DEVICE_OPEN));
  return leave(lazy_device_open(host, index, out_device));
}

static void device_close(pdrt_backend_device *device) {
  enter(LAZY_DEVICE_CLOSE);
  lazy_device_close(device);
  leave(PDRT_OK);
}

static pdrt_status allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                            void **out_address) {
  PDRT_TRY(admit(device, LAZY_ALLOCATE));
  return leave(lazy_allocate(device, kind, bytes, out_address));
}

static void free_memory(pdrt_backend_device *device, pdrt_memory_kind kind, void *address,
                        size_t bytes) {
  enter(LAZY_FREE);
  lazy_free(device, kind, address, bytes);
  leave(PDRT_OK);
}

static pdrt_status copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        pdrt_copy_direction direction, void *target, const void *source,
                        size_t bytes) {
  PDRT_TRY(admit(device, LAZY_COPY));
  return leave(lazy_copy(device, stream, direction, target, source, bytes));
}

static pdrt_status stream_create(pdrt_backend_device *device, uint32_t flags,
                                 pdrt_backend_stream **out_stream) {
  PDRT_TRY(admit(device, LAZY_STREAM_CREATE));
  return leave(lazy_stream_create(device, flags, out_stream));
}

static void stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  enter(LAZY_STREAM_DESTROY);
  lazy_stream_destroy(device, stream);
  leave(PDRT_OK);
}

static pdrt_status stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  PDRT_TRY(admit(device, LAZY_STREAM_WAIT));
  return leave(lazy_stream_wait(device, stream));
}

static pdrt_status stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     pdrt_backend_event *event) {
  PDRT_TRY(admit(device, LAZY_STREAM_WAIT_EVENT));
  return leave(lazy_stream_wait_event(device, stream, event));
}

static pdrt_status stream_callback(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_callback callback, void *user) {
  PDRT_TRY(admit(device, LAZY_STREAM_CALLBACK));
  lazy_work work = {.kind = LAZY_WORK_CALLBACK, .callback = {callback, user}};
  return leave(lazy_stream_push(device, stream, &work, sizeof work));
}

static pdrt_status event_create(pdrt_backend_device *device, uint32_t flags,
                                pdrt_backend_event **out_event) {
  PDRT_TRY(admit(device, LAZY_EVENT_CREATE));
  return leave(lazy_event_create(device, flags, out_event));
}

static void event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  enter(LAZY_EVENT_DESTROY);
  lazy_event_destroy(device, event);
  leave(PDRT_OK);
}

static pdrt_status event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                pdrt_backend_stream *stream) {
  PDRT_TRY(admit(device, LAZY_EVENT_RECORD));
  return leave(lazy_event_record(device, event, stream));
}

static pdrt_status event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                               bool *out_complete) {
  PDRT_TRY(admit(device, LAZY_EVENT_QUERY));
  return leave(lazy_event_query(device, event, out_complete));
}

static pdrt_status event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  PDRT_TRY(admit(device, LAZY_EVENT_WAIT));
  return leave(lazy_event_wait(device, event));
}

static pdrt_status kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                                  pdrt_backend_kernel **out_kernel) {
  PDRT_TRY(admit(device, LAZY_KERNEL_COMPILE));
  return leave(lazy_kernel_compile(device, code, out_kernel));
}

static void kernel_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel) {
  enter(LAZY_KERNEL_RELEASE);
  lazy_kernel_release(device, kernel);
  leave(PDRT_OK);
}

static pdrt_status kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                 pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch) {
  PDRT_TRY(admit(device, LAZY_KERNEL_LAUNCH));
  return leave(lazy_kernel_launch(device, stream, kernel, launch));
}

static pdrt_status matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                          const pdrt_backend_matmul *product) {
  PDRT_TRY(admit(device, LAZY_MATMUL));
  return leave(lazy_matmul(device, stream, product));
}

static pdrt_status event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                                 pdrt_backend_event *end, double *out_milliseconds) {
  PDRT_TRY(admit(device, LAZY_EVENT_ELAPSED));
  return leave(lazy_event_elapsed(device, start, end, out_milliseconds));
}

static pdrt_status range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address) {
  PDRT_TRY(admit(device, LAZY_RANGE_RESERVE));
  return leave(lazy_range_reserve(device, bytes, out_address));
}

static void range_release(pdrt_backend_device *device, void *address, size_t bytes) {
  enter(LAZY_RANGE_RELEASE);
  lazy_range_release(device, address, bytes);
  leave(PDRT_OK);
}

static pdrt_status range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  PDRT_TRY(admit(device, LAZY_RANGE_MAP));
  return leave(lazy_range_map(device, address, bytes));
}

static void range_unmap(pdrt_backend_device *device, void *address, size_t bytes) {
  enter(LAZY_RANGE_UNMAP);
  lazy_range_unmap(device, address, bytes);
  leave(PDRT_OK);
}

const pdrt_backend *pdrt_backend_entry(void) {
  static const pdrt_backend table = {
      .struct_size = sizeof table,
      .abi_major = PDRT_BACKEND_ABI_MAJOR,
      .abi_minor = PDRT_BACKEND_ABI_MINOR,
      .name = "lazy",
      .device_count = device_count,
      .device_describe = device_describe,
      .device_open = device_open,
      .device_close = device_close,
      .allocate = allocate,
      .free = free_memory,
      .copy = copy,
      .stream_create = stream_create,
      .stream_destroy = stream_destroy,
      .stream_wait = stream_wait,
      .stream_wait_event = stream_wait_event,
      .stream_callback = stream_callback,
      .event_create = event_create,
      .event_destroy = event_destroy,
      .event_record = event_record,
      .event_query = event_query,
      .event_wait = event_wait,
      .kernel_compile = kernel_compile,
      .kernel_release = kernel_release,
      .kernel_launch = kernel_launch,
      .matmul = matmul,
      .event_elapsed = event_elapsed,
      .range_reserve = range_reserve,
      .range_release = range_release,
      .range_map = range_map,
      .range_unmap = range_unmap,
  };
  return &table;
}

static lazy_counts counts(void) {
  pthread_mutex_lock(&lock);
  lazy_counts copy = lazy_totals;
  pthread_mutex_unlock(&lock);
  return copy;
}

static void reset(void) {
  pthread_mutex_lock(&lock);
  lazy_totals = (lazy_counts){.live = lazy_totals.live};
  calls_until_failure = 0;
  pthread_mutex_unlock(&lock);
}

static void fail_call(lazy_entry entry, uint64_t nth) {
  pthread_mutex_lock(&lock);
  failing_entry = entry;
  calls_until_failure = nth;
  pthread_mutex_unlock(&lock);
}

static void break_devices(void) {
  pthread_mutex_lock(&lock);
  lazy_devices_break("injected device error");
  leave(PDRT_OK);
}

static void run_queued(void) {
  pthread_mutex_lock(&lock);
  lazy_streams_finish();
  leave(PDRT_OK);
}

const lazy_control *lazy_control_entry(void) {
  static const lazy_control control = {counts, reset, fail_call, break_devices, run_queued};
  return &control;
}

#include "counter.h"
#include "relay.h"
#include "rule.h"

/* Readies the next attempt at a call, with one more of its allocations allowed. Returns false once
 * the call has succeeded. `status` is that of the previous attempt, where there was one. */
static bool try_again(const char *call, size_t attempt, pdrt_status status) {
  bool refused = lent_host_refuse_allocation(0);
  if (attempt > 0) {
    if (status == PDRT_OK) return false;
    expect_status(call, status, refused ? PDRT_OUT_OF_HOST_MEMORY : PDRT_OK);
  }
  lent_host_refuse_allocation(attempt + 1);
  return true;
}

/* Fails each allocation of `call` in turn, until it succeeds. */
#define STARVE(name, call)                                                  \
  do {                                                                      \
    pdrt_status status = PDRT_OK;                                           \
    for (size_t attempt = 0; try_again(name, attempt, status); attempt++) { \
      status = (call);                                                      \
    }                                                                       \
  } while (0)

#define STARVE_ENTRY(probe, entry, ...) STARVE(#entry, CALL(probe, entry, __VA_ARGS__))

static void count_call(void *user, pdrt_status status) {
  (void)status;
  atomic_fetch_add((atomic_int *)user, 1);
}

static void starve_streams(check_probe *probe) {
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *sender = probe_stream(probe, 0);
  pdrt_backend_stream *stream = NULL;
  pdrt_backend_event *event = NULL;
  void *memory = NULL;
  atomic_int calls = 0;
  STARVE_ENTRY(probe, stream_create, 0, &stream);
  STARVE_ENTRY(probe, event_create, 0, &event);
  STARVE_ENTRY(probe, allocate, PDRT_MEMORY_DEVICE, RELAY_BYTES, &memory);
  delay_stream(probe, sender);
  STARVE_ENTRY(probe, copy, sender, PDRT_COPY_HOST_TO_DEVICE, memory, relay.sent, RELAY_BYTES);
  STARVE_ENTRY(probe, event_record, event, sender);
  STARVE_ENTRY(probe, stream_wait_event, stream, event);
  STARVE_ENTRY(probe, copy, stream, PDRT_COPY_DEVICE_TO_HOST, relay.received, memory, RELAY_BYTES);
  STARVE_ENTRY(probe, stream_callback, stream, count_call, &calls);
  STARVE_ENTRY(probe, stream_wait, stream);
  STARVE_ENTRY(probe, event_wait, event);
  relay_expect(&relay, "copies that were queued after failed attempts");
  REQUIRE(calls == 1, "a callback that was queued after failed attempts ran %d times", calls);
  CALL(probe, free, PDRT_MEMORY_DEVICE, memory, RELAY_BYTES);
  CALL(probe, event_destroy, event);
  CALL(probe, stream_destroy, stream);
}

static void required_entries_survive(check_probe *probe) {
  check_probe second = probe_borrow(probe);
  STARVE("device_open", probe_open(&second));
  starve_streams(&second);
  probe_close(&second);
}

static void kernels_survive(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  counter_compile(probe); /* skips the rule where the backend lacks this kernel */
  pdrt_ir_kernel code = counter_code(probe);
  pdrt_backend_kernel *kernel = NULL;
  STARVE_ENTRY(probe, kernel_compile, &code, &kernel);
  check_counter counter = counter_make(probe, stream, kernel);
  STARVE("kernel_launch", counter_add(probe, stream, &counter, 1));
  counter_expect(probe, stream, &counter, 1, "a launch that was queued after failed attempts");
  CALL(probe, kernel_release, kernel);
}

static void products_survive(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  float values[] = {2, 3, 10};
  float *on_device = probe_allocate(probe, PDRT_MEMORY_DEVICE, sizeof values);
  probe_upload(probe, stream, on_device, values, sizeof values);
  pdrt_backend_matmul product = {sizeof product,
                                 PDRT_F32,
                                 .batch = 1,
                                 .m = 1,
                                 .n = 1,
                                 .k = 1,
                                 .alpha = 1,
                                 .beta = 1,
                                 .a = {on_device, 1},
                                 .b = {on_device + 1, 1},
                                 .c = {on_device + 2, 1}};
  STARVE_ENTRY(probe, matmul, stream, &product);
  probe_download(probe, stream, values, on_device, sizeof values);
  REQUIRE(values[2] == 16, "2 * 3 + 10, queued after failed attempts, gave %g", values[2]);
}

const check_rule bookkeeping_rules[] = {
    {"host_memory.streams", "An entry that gets no host memory says so and queues nothing",
     required_entries_survive},
    {"host_memory.kernels", "Compiling and launching without host memory say so and queue nothing",
     kernels_survive, NEEDS_KERNELS},
    {"host_memory.matmul", "A matrix product without host memory says so and queues nothing",
     products_survive, NEEDS_MATMUL},
    {NULL},
};

/* Tests of the core prove little unless the lazy backend is as late and as strict as it says. */
#include <unistd.h>

#include "cpu/host.h"
#include "cpu/scalar_kernel.h"
#include "lazy/control.h"
#include "support/test.h"

#define PAGE ((size_t)2 << 20)

static const pdrt_backend *lazy;
static const lazy_control *control;
static test_host host;
static pdrt_backend_device *device;
static pdrt_backend_stream *first, *second;
static pdrt_backend_event *event;
static char *block; /* of 256 bytes */

static int open_device(void **state) {
  (void)state;
  control = lazy_control_load();
  const pdrt_backend *(*entry)(void);
  *(void **)&entry = dlsym(dlopen(LAZY_LIBRARY, RTLD_NOW), "pdrt_backend_entry");
  lazy = entry();
  host = test_host_make();
  host.pairs[0] = "memory_bytes", host.pairs[1] = "8388608";
  assert_ok(lazy->device_open(&host.base, 1, &device));
  assert_ok(lazy->stream_create(device, 0, &first));
  assert_ok(lazy->stream_create(device, 0, &second));
  assert_ok(lazy->event_create(device, PDRT_BACKEND_EVENT_TIMED, &event));
  assert_ok(lazy->allocate(device, PDRT_MEMORY_DEVICE, 256, (void **)&block));
  control->reset();
  return 0;
}

static int close_device(void **state) {
  (void)state;
  if (block) lazy->free(device, PDRT_MEMORY_DEVICE, block, 256);
  lazy->event_destroy(device, event);
  lazy->stream_destroy(device, first);
  lazy->stream_destroy(device, second);
  lazy->device_close(device);
  lazy_counts counts = control->counts(), none = {0};
  assert_memory_equal(&counts.live, &none.live, sizeof none.live);
  assert_int_equal(test_host_live_allocations, 0);
  return 0;
}

static void upload(pdrt_backend_stream *stream, const char *byte) {
  assert_ok(lazy->copy(device, stream, PDRT_COPY_HOST_TO_DEVICE, block, byte, 1));
}

static void download(pdrt_backend_stream *stream, char *byte) {
  assert_ok(lazy->copy(device, stream, PDRT_COPY_DEVICE_TO_HOST, byte, block, 1));
}

typedef struct outcome {
  int calls;
  pdrt_status status;
} outcome;

static void note(void *user, pdrt_status status) {
  outcome *seen = user;
  seen->calls++;
  seen->status = status;
}

static void the_host_cannot_read_device_memory(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(write(ends[1], block, 1), -1);
  close(ends[0]);
  close(ends[1]);
}

static void an_unordered_stream_reads_poison(void **state) {
  (void)state;
  char byte = 0;
  upload(first, "a");
  download(second, &byte);
  assert_int_equal(byte, 0);
  assert_ok(lazy->stream_wait(device, second));
  assert_int_equal((unsigned char)byte, LAZY_POISON);
  assert_int_equal(control->counts().live.queued, 1);
  assert_ok(lazy->stream_wait(device, first));
}

static void a_wait_runs_only_what_the_event_covers(void **state) {
  (void)state;
  char byte = 0;
  outcome seen = {0};
  upload(first, "a");
  assert_ok(lazy->event_record(device, event, first));
  upload(first, "b");
  assert_ok(lazy->stream_callback(device, first, note, &seen));
  assert_ok(lazy->stream_wait_event(device, second, event));
  assert_ok(lazy->event_record(device, event, first));
  download(second, &byte);
  assert_ok(lazy->stream_wait(device, second));
  assert_int_equal(byte, 'a');
  assert_int_equal(seen.calls, 0);
  assert_ok(lazy->event_wait(device, event));
  assert_int_equal(seen.calls, 1);

  lazy_counts counts = control->counts();
  assert_int_equal(counts.calls[LAZY_COPY], 3);
  assert_int_equal(counts.copied_bytes[PDRT_COPY_HOST_TO_DEVICE], 2);
  assert_int_equal(counts.breaches, 0);
}

static void the_fourth_query_completes_an_event(void **state) {
  (void)state;
  upload(first, "a");
  assert_ok(lazy->event_record(device, event, first));
  for (int query = 1; query <= 4; query++) {
    bool complete;
    assert_ok(lazy->event_query(device, event, &complete));
    assert_int_equal(complete, query == 4);
  }
}

static void kernels_and_products_run_late_on_device_memory(void **state) {
  (void)state;
  pdrt_backend_kernel *kernel;
  assert_ok(lazy->kernel_compile(device, scalar_kernel(), &kernel));
  uint64_t three = 0x4008000000000000;
  pdrt_ir_operand operand = {block, 2, 1};
  pdrt_ir_launch launch = {sizeof launch, 1, 2, &operand, &three};
  assert_ok(lazy->kernel_launch(device, first, kernel, &launch));
  three = 0;
  pdrt_backend_matmul product = {sizeof product, PDRT_F64,       1, 1, 1, 2, 1, 0, {block, 2},
                                 {block, 1},     {block + 64, 1}};
  assert_ok(lazy->matmul(device, first, &product));
  double result = 0;
  assert_ok(
      lazy->copy(device, first, PDRT_COPY_DEVICE_TO_HOST, &result, block + 64, sizeof result));
  assert_int_equal(control->counts().live.queued, 3);
  assert_ok(lazy->stream_wait(device, first));
  assert_true(result == 18);
  lazy->kernel_release(device, kernel);
}

static void freeing_what_queued_work_uses_is_a_breach(void **state) {
  (void)state;
  upload(first, "a");
  lazy->free(device, PDRT_MEMORY_DEVICE, block, 256);
  block = NULL;
  assert_int_equal(control->counts().breaches, 1);
  assert_fails(lazy->stream_wait(device, first), PDRT_DEVICE_ERROR, "while queued work uses it");
}

static void a_copy_past_the_end_is_a_breach(void **state) {
  (void)state;
  assert_fails(lazy->copy(device, first, PDRT_COPY_HOST_TO_DEVICE, block + 255, "ab", 2),
               PDRT_DEVICE_ERROR, "not in the memory");
}

static void ranges_count_against_the_memory_size(void **state) {
  (void)state;
  char *range;
  assert_ok(lazy->range_reserve(device, 8 * PAGE, (void **)&range));
  assert_ok(lazy->range_map(device, range, 3 * PAGE));
  assert_fails(lazy->range_map(device, range + 3 * PAGE, PAGE), PDRT_OUT_OF_MEMORY, "no room");
  lazy->range_unmap(device, range, PAGE);
  assert_ok(lazy->range_map(device, range + 3 * PAGE, PAGE));
  assert_int_equal(control->counts().live.device_bytes, 3 * PAGE + 256);
  assert_fails(lazy->copy(device, first, PDRT_COPY_DEVICE_TO_DEVICE, block, range + PAGE - 1, 2),
               PDRT_DEVICE_ERROR, "not in the memory");
  lazy->range_unmap(device, range + PAGE, 3 * PAGE);
  lazy->range_release(device, range, 8 * PAGE);
}

static void only_the_chosen_call_fails(void **state) {
  (void)state;
  control->fail_call(LAZY_COPY, 2);
  upload(first, "a");
  assert_ok(lazy->stream_wait(device, first));
  assert_fails(lazy->copy(device, first, PDRT_COPY_HOST_TO_DEVICE, block, "b", 1),
               PDRT_DEVICE_ERROR, "injected");
  char byte = 0;
  download(first, &byte);
  assert_ok(lazy->stream_wait(device, first));
  assert_int_equal(byte, 'a');
}

static void a_device_error_drops_work_and_reaches_callbacks(void **state) {
  (void)state;
  char byte = 0;
  outcome seen = {0};
  download(first, &byte);
  assert_ok(lazy->stream_callback(device, first, note, &seen));
  control->break_devices();
  assert_fails(lazy->stream_wait(device, first), PDRT_DEVICE_ERROR, "injected device error");
  assert_int_equal(seen.calls, 1);
  assert_int_equal(seen.status, PDRT_DEVICE_ERROR);
  assert_int_equal(byte, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(the_host_cannot_read_device_memory),
      TEST(an_unordered_stream_reads_poison),
      TEST(a_wait_runs_only_what_the_event_covers),
      TEST(the_fourth_query_completes_an_event),
      TEST(kernels_and_products_run_late_on_device_memory),
      TEST(freeing_what_queued_work_uses_is_a_breach),
      TEST(a_copy_past_the_end_is_a_breach),
      TEST(ranges_count_against_the_memory_size),
      TEST(only_the_chosen_call_fails),
      TEST(a_device_error_drops_work_and_reaches_callbacks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

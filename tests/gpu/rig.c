#include "gpu/rig.h"

#include <dlfcn.h>

test_rig rig;

static struct {
  pdrt_memory_kind kind;
  void *address;
  size_t bytes;
} allocations[256];
static size_t allocation_count;

static const pdrt_backend *load_table(const char *backend) {
  const char *path = scratch_text(PDRT_TEST_BUILD_DIR "/lib/pdrt/libpdrt_%s.so", backend);
  void *library = dlopen(path, RTLD_NOW);
  if (!library) fail_test("%s", dlerror());
  const pdrt_backend *(*entry)(void) = NULL;
  *(void **)&entry = dlsym(library, "pdrt_backend_entry");
  return entry();
}

void rig_set(const char *name, const char *value) {
  const char **pair = rig.host.pairs;
  while (*pair && strcmp(*pair, name) != 0) pair += 2;
  pair[0] = name;
  pair[1] = value;
}

static void open_device(void) {
  assert_ok(rig.table->device_open(&rig.host.base, 0, &rig.device));
  assert_ok(CALL(stream_create, 0, &rig.stream));
}

static void close_device(void) {
  CALL(stream_destroy, rig.stream);
  while (allocation_count) {
    size_t last = --allocation_count;
    CALL(free, allocations[last].kind, allocations[last].address, allocations[last].bytes);
  }
  rig.table->device_close(rig.device);
}

int rig_setup(void **state) {
  scratch_setup(state);
  const char *backend = getenv("PDRT_BACKEND");
  if (!backend) fail_test("PDRT_BACKEND is not set");
  rig = (test_rig){load_table(backend), test_host_make(),
                   .expected_misuses = standin_count().misuses};
  rig_set("PDRT_BACKEND", backend);
  rig_set("PDRT_CACHE_DIR", scratch_path("cache"));
  open_device();
  return 0;
}

int rig_teardown(void **state) {
  close_device();
  standin_set_faulted(0, false);
  unsetenv("PDRT_STANDIN_ARCHITECTURE");
  scratch_teardown(state);
  assert_int_equal(standin_count().objects, 0);
  assert_int_equal(standin_count().misuses, rig.expected_misuses);
  assert_int_equal(test_host_live_allocations, 0);
  return 0;
}

void rig_reopen(void) {
  close_device();
  open_device();
}

bool rig_is_cuda(void) {
  return strcmp(rig.table->name, "cuda") == 0;
}

void *rig_allocate(pdrt_memory_kind kind, size_t bytes) {
  assert_true(allocation_count < COUNT_OF(allocations));
  void *address = NULL;
  assert_ok(CALL(allocate, kind, bytes, &address));
  allocations[allocation_count].kind = kind;
  allocations[allocation_count].address = address;
  allocations[allocation_count++].bytes = bytes;
  return address;
}

void *rig_upload(const void *source, size_t bytes) {
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, bytes);
  assert_ok(CALL(copy, rig.stream, PDRT_COPY_HOST_TO_DEVICE, address, source, bytes));
  assert_ok(CALL(stream_wait, rig.stream));
  return address;
}

void rig_download(void *target, const void *source, size_t bytes) {
  assert_ok(CALL(copy, rig.stream, PDRT_COPY_DEVICE_TO_HOST, target, source, bytes));
  assert_ok(CALL(stream_wait, rig.stream));
}

pdrt_status rig_try_fill(void *address, int32_t value) {
  static kernel_writer writer;
  memset(&writer, 0, sizeof writer);
  writer_store(&writer, writer_operand(&writer, PDRT_I32), PDRT_IR_PER_ELEMENT,
               writer_constant(&writer, PDRT_I32, (uint32_t)value));
  pdrt_ir_kernel code = writer_kernel(&writer);
  pdrt_backend_kernel *kernel = NULL;
  PDRT_TRY(CALL(kernel_compile, &code, &kernel));
  pdrt_ir_operand operand = {address, 1, 1};
  pdrt_ir_launch launch = {sizeof launch, 1, 1, &operand};
  pdrt_status status = CALL(kernel_launch, rig.stream, kernel, &launch);
  if (status == PDRT_OK) status = CALL(stream_wait, rig.stream);
  CALL(kernel_release, kernel);
  return status;
}

/* The plugin that PDRT_BACKEND names, called through its table, over the stand-in driver. */
#ifndef PDRT_TESTS_GPU_RIG_H
#define PDRT_TESTS_GPU_RIG_H

#include "cpu/host.h"
#include "reference/writer.h"
#include "standin/control.h"
#include "support/scratch.h"

typedef struct test_rig {
  const pdrt_backend *table;
  test_host host;
  pdrt_backend_device *device;
  pdrt_backend_stream *stream;
  long expected_misuses;
} test_rig;

extern test_rig rig;

/* Such a test starts with device 0 open, a stream, and an empty cache folder. It fails if it leaves
 * anything behind in the driver or in host memory, or misuses the driver. */
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)
int rig_setup(void **state);
int rig_teardown(void **state);

/* Closes the device and opens it again, with no kernel loaded. */
void rig_reopen(void);

/* Gives the plugin another value for a setting or a key of its section. */
void rig_set(const char *name, const char *value);

bool rig_is_cuda(void);

/* Calls an entry whose first argument is the device. */
#define CALL(entry, ...) rig.table->entry(rig.device, __VA_ARGS__)

/* Memory that lasts until the test ends. */
void *rig_allocate(pdrt_memory_kind kind, size_t bytes);
void *rig_upload(const void *source, size_t bytes);
void rig_download(void *target, const void *source, size_t bytes);

/* Compiles a kernel that stores `value` in one i32 at `address`, launches it on the rig's stream,
 * waits, and releases it. */
pdrt_status rig_try_fill(void *address, int32_t value);

#endif

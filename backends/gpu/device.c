#include "gpu/device.h"

#include <string.h>

enum { ALLOCATION_ALIGNMENT = 256 };

static struct {
  pthread_mutex_t lock; /* held while starting */
  bool watching_forks;
  atomic_bool starting, started, forked;
  uint32_t device_count; /* fixed once started */
} driver = {PTHREAD_MUTEX_INITIALIZER};

static void note_fork(void) {
  if (driver.starting || driver.started) driver.forked = true;
}

/* True in a child of a process that had started the driver. No vendor call is made there, and no
 * lock is taken. */
static bool is_forked_child(void) {
  return atomic_load_explicit(&driver.forked, memory_order_relaxed);
}

static pdrt_status fail_forked(const pdrt_backend_host *host) {
  return host->fail(PDRT_DEVICE_ERROR,
                    "the %s driver was started before this process was forked, and cannot be used "
                    "in the child; fork first, or call exec",
                    vendor_backend_name);
}

static pdrt_status start_driver(const pdrt_backend_host *host) {
  if (driver.started) return PDRT_OK;
  if (!driver.watching_forks && pthread_atfork(NULL, NULL, note_fork) != 0) {
    return host->fail(PDRT_OUT_OF_HOST_MEMORY, "no room to register a fork handler");
  }
  driver.watching_forks = true;
  driver.starting = true;
  pdrt_status status = vendor_start(host, &driver.device_count);
  driver.started = status == PDRT_OK;
  driver.starting = false;
  return status;
}

pdrt_status gpu_device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  bool has_no_devices = driver.started && driver.device_count == 0;
  if (is_forked_child() && !has_no_devices) return fail_forked(host);
  if (!driver.started) {
    pthread_mutex_lock(&driver.lock);
    pdrt_status status = start_driver(host);
    pthread_mutex_unlock(&driver.lock);
    PDRT_TRY(status);
  }
  *out_count = driver.device_count;
  return PDRT_OK;
}

static pdrt_status report(const pdrt_backend_host *host, vendor_result result, const char *action) {
  if (!result) return PDRT_OK;
  bool no_room = vendor_classify(result) == VENDOR_NO_ROOM;
  return host->fail(no_room ? PDRT_OUT_OF_MEMORY : PDRT_DEVICE_ERROR, "%s could not %s: %s",
                    vendor_backend_name, action, vendor_result_name(result));
}

pdrt_status gpu_device_describe(const pdrt_backend_host *host, uint32_t index,
                                pdrt_device_info *info) {
  uint32_t count = 0;
  PDRT_TRY(gpu_device_count(host, &count));
  if (index >= count) {
    return host->fail(PDRT_NO_DEVICE, "%s has no device %u: the driver reports %u",
                      vendor_backend_name, index, count);
  }
  pdrt_device_info whole = {.struct_size = info->struct_size, .alignment = ALLOCATION_ALIGNMENT};
  PDRT_TRY(report(host, vendor_describe(index, &whole), "describe the device"));
  memcpy(info, &whole, info->struct_size < sizeof whole ? info->struct_size : sizeof whole);
  return PDRT_OK;
}

pdrt_status gpu_device_open(const pdrt_backend_host *host, uint32_t index,
                            pdrt_backend_device **out_device) {
  pdrt_device_info info = {sizeof info};
  PDRT_TRY(gpu_device_describe(host, index, &info));
  if (!gpu_compiler_watch_exit()) {
    return host->fail(PDRT_OUT_OF_HOST_MEMORY, "no room to register a handler for exit");
  }
  pdrt_backend_device *device = host->allocate(sizeof *device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status =
      report(host, vendor_context_retain(index, &device->context), "open the device");
  if (status != PDRT_OK) {
    host->free(device);
    return status;
  }
  device->host = host;
  device->info = info;
  pthread_mutex_init(&device->lock, NULL);
  *out_device = device;
  return PDRT_OK;
}

void gpu_device_close(pdrt_backend_device *device) {
  gpu_variants_release(device, &device->products);
  if (!is_forked_child()) {
    vendor_context_release(&device->context);
    pthread_mutex_destroy(&device->lock);
  }
  device->host->free(device);
}

vendor_result gpu_note_fault(pdrt_backend_device *device, vendor_result result) {
  vendor_result none = 0;
  if (vendor_classify(result) == VENDOR_FAULT) {
    atomic_compare_exchange_strong(&device->fault, &none, result);
  }
  return device->fault;
}

pdrt_status gpu_check_usable(pdrt_backend_device *device) {
  if (is_forked_child()) return fail_forked(device->host);
  vendor_result fault = device->fault;
  if (!fault) return PDRT_OK;
  return device->host->fail(PDRT_DEVICE_ERROR, "%s has failed with %s, and cannot be used again",
                            device->info.name, vendor_result_name(fault));
}

pdrt_status gpu_enter(pdrt_backend_device *device, vendor_binding *out_binding) {
  PDRT_TRY(gpu_check_usable(device));
  return report(device->host, vendor_bind(&device->context, out_binding), "select the device");
}

pdrt_status gpu_leave(pdrt_backend_device *device, const vendor_binding *binding,
                      vendor_result result, const char *action) {
  vendor_unbind(binding);
  if (!result) return PDRT_OK;
  if (gpu_note_fault(device, result)) return gpu_check_usable(device);
  return report(device->host, result, action);
}

bool gpu_enter_to_release(pdrt_backend_device *device, vendor_binding *out_binding) {
  return !is_forked_child() && vendor_bind(&device->context, out_binding) == 0;
}

void gpu_leave_released(pdrt_backend_device *device, const vendor_binding *binding,
                        vendor_result result, const char *action) {
  vendor_unbind(binding);
  if (!result || gpu_note_fault(device, result)) return;
  device->host->log(device->host, PDRT_LOG_WARNING, "%s could not %s: %s", vendor_backend_name,
                    action, vendor_result_name(result));
}

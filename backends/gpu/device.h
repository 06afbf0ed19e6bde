/* The driver's state in this process, an open device, and the way in and out of vendor calls. */
#ifndef PDRT_GPU_DEVICE_H
#define PDRT_GPU_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/compiler.h"
#include "gpu/variants.h"

struct pdrt_backend_device {
  const pdrt_backend_host *host;
  pdrt_device_info info;
  vendor_context context;
  _Atomic vendor_result fault; /* the first one seen, or 0 */

  pthread_mutex_t lock; /* guards the opening of the compiler */
  bool compiler_is_open;
  gpu_compiler compiler;

  gpu_variants products; /* of the matrix product */
};

pdrt_status gpu_device_count(const pdrt_backend_host *host, uint32_t *out_count);
pdrt_status gpu_device_describe(const pdrt_backend_host *host, uint32_t index,
                                pdrt_device_info *info);
pdrt_status gpu_device_open(const pdrt_backend_host *host, uint32_t index,
                            pdrt_backend_device **out_device);
void gpu_device_close(pdrt_backend_device *device);

/* Fails after a fork or a fault. */
pdrt_status gpu_check_usable(pdrt_backend_device *device);

/* Remembers `result` if it is a fault, and returns the device's fault. Makes no vendor call. */
vendor_result gpu_note_fault(pdrt_backend_device *device, vendor_result result);

/* Binds a usable device to this thread, until gpu_leave. */
pdrt_status gpu_enter(pdrt_backend_device *device, vendor_binding *out_binding);

/* Restores the host's binding, and turns `result` into a status. `action` follows "could not". */
pdrt_status gpu_leave(pdrt_backend_device *device, const vendor_binding *binding,
                      vendor_result result, const char *action);

/* The same pair for releasing things, which goes on after a fault and can only log a failure. */
bool gpu_enter_to_release(pdrt_backend_device *device, vendor_binding *out_binding);
void gpu_leave_released(pdrt_backend_device *device, const vendor_binding *binding,
                        vendor_result result, const char *action);

#endif

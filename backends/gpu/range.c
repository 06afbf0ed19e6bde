/* A driver unmaps only whole mappings, so each page is a mapping of its own. */
#include "gpu/device.h"
#include "gpu/memory.h"

pdrt_status gpu_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address) {
  if (!device->info.page_bytes) {
    return device->host->fail(PDRT_UNSUPPORTED, "%s has no virtual ranges", device->info.name);
  }
  vendor_binding binding;
  void *address = NULL;
  PDRT_TRY(gpu_enter(device, &binding));
  vendor_result result = vendor_range_reserve(bytes, device->info.page_bytes, &address);
  PDRT_TRY(gpu_leave(device, &binding, result, "reserve addresses"));
  *out_address = address;
  return PDRT_OK;
}

void gpu_range_release(pdrt_backend_device *device, void *address, size_t bytes) {
  vendor_binding binding;
  if (!gpu_enter_to_release(device, &binding)) return;
  gpu_leave_released(device, &binding, vendor_range_release(address, bytes), "release addresses");
}

static vendor_result unmap_pages(char *address, size_t bytes, size_t page_bytes) {
  vendor_result first_failure = 0;
  for (size_t offset = 0; offset < bytes; offset += page_bytes) {
    vendor_result result = vendor_page_unmap(address + offset, page_bytes);
    if (!first_failure) first_failure = result;
  }
  return first_failure;
}

static vendor_result map_pages(pdrt_backend_device *device, char *address, size_t bytes) {
  size_t page_bytes = device->info.page_bytes;
  size_t mapped = 0;
  vendor_result result = 0;
  while (!result && mapped < bytes) {
    result = vendor_page_map(&device->context, address + mapped, page_bytes);
    if (!result) mapped += page_bytes;
  }
  if (!result) result = vendor_pages_enable(&device->context, address, bytes);
  if (result) unmap_pages(address, mapped, page_bytes);
  return result;
}

pdrt_status gpu_range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  /* Finding this out page by page would take all of the device's memory from others meanwhile. */
  if (bytes > device->info.memory_bytes) {
    return device->host->fail(PDRT_OUT_OF_MEMORY, "%zu bytes are more than %s has", bytes,
                              device->info.name);
  }
  vendor_binding binding;
  PDRT_TRY(gpu_enter(device, &binding));
  return gpu_leave(device, &binding, map_pages(device, address, bytes), "map device memory");
}

void gpu_range_unmap(pdrt_backend_device *device, void *address, size_t bytes) {
  vendor_binding binding;
  if (!gpu_enter_to_release(device, &binding)) return;
  gpu_leave_released(device, &binding, unmap_pages(address, bytes, device->info.page_bytes),
                     "unmap device memory");
}

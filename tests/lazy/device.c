/* Devices, their errors, and the CPU backend that computes for them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lazy.h"

static pdrt_backend_device *open_devices;

static uint64_t number_option(const pdrt_backend_host *host, const char *key, uint64_t usual) {
  const char *text = host->option(host, key);
  return text ? strtoull(text, NULL, 10) : usual;
}

static pdrt_status configure(const pdrt_backend_host *host, uint32_t index,
                             pdrt_backend_device *device) {
  if (index >= LAZY_DEVICES) {
    return host->fail(PDRT_NO_DEVICE, "there is no lazy device %u of %d", index, LAZY_DEVICES);
  }
  device->host = host;
  device->index = index;
  device->memory_bytes = number_option(host, "memory_bytes", (uint64_t)4 << 30);
  device->queries = number_option(host, "queries", 3);
  device->virtual_ranges = number_option(host, "virtual_ranges", 1) != 0;
  return PDRT_OK;
}

pdrt_status lazy_device_describe(const pdrt_backend_host *host, uint32_t index,
                                 pdrt_device_info *info) {
  pdrt_backend_device device = {0};
  PDRT_TRY(configure(host, index, &device));
  pdrt_device_info whole = {
      .struct_size = info->struct_size,
      .name = "Lazy test device",
      .architecture = "lazy",
      .memory_bytes = device.memory_bytes,
      .alignment = 256,
      .page_bytes = device.virtual_ranges ? LAZY_PAGE_BYTES : 0,
  };
  memcpy(info, &whole, info->struct_size < sizeof whole ? info->struct_size : sizeof whole);
  return PDRT_OK;
}

static pdrt_status open_cpu(pdrt_backend_device *device) {
  void *library = dlopen(LAZY_CPU_LIBRARY, RTLD_NOW);
  const pdrt_backend *(*entry)(void);
  *(void **)&entry = library ? dlsym(library, "pdrt_backend_entry") : NULL;
  if (!entry) return device->host->fail(PDRT_NO_DRIVER, "lazy needs the CPU plugin: %s", dlerror());
  device->cpu = entry();
  PDRT_TRY(device->cpu->device_open(device->host, 0, &device->cpu_device));
  pdrt_status status = device->cpu->stream_create(device->cpu_device, PDRT_BACKEND_STREAM_INLINE,
                                                  &device->cpu_stream);
  if (status != PDRT_OK) device->cpu->device_close(device->cpu_device);
  return status;
}

pdrt_status lazy_device_open(const pdrt_backend_host *host, uint32_t index,
                             pdrt_backend_device **out_device) {
  pdrt_backend_device *device = host->allocate(sizeof *device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = configure(host, index, device);
  if (status == PDRT_OK) status = open_cpu(device);
  if (status != PDRT_OK) {
    host->free(device);
    return status;
  }
  device->next = open_devices;
  open_devices = device;
  lazy_totals.live.devices++;
  *out_device = device;
  return PDRT_OK;
}

void lazy_device_close(pdrt_backend_device *device) {
  if (device->objects) {
    lazy_breach(device, "a device was closed before everything made from it was released");
    return;
  }
  pdrt_backend_device **link = &open_devices;
  while (*link != device) link = &(*link)->next;
  *link = device->next;
  device->cpu->stream_destroy(device->cpu_device, device->cpu_stream);
  device->cpu->device_close(device->cpu_device);
  lazy_totals.live.devices--;
  device->host->free(device);
}

pdrt_status lazy_device_check(const pdrt_backend_device *device) {
  if (!device->error[0]) return PDRT_OK;
  return device->host->fail(PDRT_DEVICE_ERROR, "lazy device %u: %s", device->index, device->error);
}

void lazy_device_break(pdrt_backend_device *device, const char *reason) {
  if (!device->error[0]) snprintf(device->error, sizeof device->error, "%s", reason);
}

void lazy_devices_break(const char *reason) {
  for (pdrt_backend_device *device = open_devices; device; device = device->next) {
    lazy_device_break(device, reason);
  }
}

pdrt_status lazy_breach(pdrt_backend_device *device, const char *reason) {
  if (lazy_totals.breaches++ == 0) {
    snprintf(lazy_totals.first_breach, sizeof lazy_totals.first_breach, "%s", reason);
  }
  device->host->log(device->host, PDRT_LOG_ERROR, "lazy: %s", reason);
  lazy_device_break(device, reason);
  return lazy_device_check(device);
}

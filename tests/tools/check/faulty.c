/* The entry, and faults of devices and memory. */
#include "faulty.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SKEW 16

const pdrt_backend *sound;
const pdrt_backend_host *_Atomic faulty_host;

bool has_fault(const char *name) {
  const char *chosen = getenv("FAULTY_FAULT");
  return chosen && strcmp(chosen, name) == 0;
}

static void misbehave(const char *crash, const char *hang) {
  if (has_fault(crash)) abort();
  while (has_fault(hang)) pause();
}

__attribute__((constructor)) static void on_load(void) {
  misbehave("crash_loading", "hang_loading");
}

__attribute__((destructor)) static void on_unload(void) {
  misbehave("crash_unloading", "hang_unloading");
}

static pdrt_status device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  if (has_fault("no_driver")) return host->fail(PDRT_NO_DRIVER, "the driver is on holiday");
  return sound->device_count(host, out_count);
}

static pdrt_status device_describe(const pdrt_backend_host *host, uint32_t index,
                                   pdrt_device_info *info) {
  size_t size = info->struct_size;
  if (has_fault("ignores_struct_size")) info->struct_size = sizeof *info;
  pdrt_status status = sound->device_describe(host, index, info);
  info->struct_size = size;
  if (has_fault("no_memory_bytes") && size >= sizeof *info) info->memory_bytes = 0;
  return status;
}

static pdrt_status device_open(const pdrt_backend_host *host, uint32_t index,
                               pdrt_backend_device **out_device) {
  faulty_host = host;
  if (has_fault("fails_to_start")) return host->fail(PDRT_DEVICE_ERROR, "the fan is stuck");
  return sound->device_open(host, has_fault("opens_any_index") ? 0 : index, out_device);
}

static void device_close(pdrt_backend_device *device) {
  if (!has_fault("leaks_device")) sound->device_close(device);
}

static pdrt_status allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                            void **out_address) {
  misbehave("crash", "hang");
  if (has_fault("exits")) _exit(0);
  if (has_fault("prints")) puts("hello \xff\"there\"");
  if (has_fault("misaligned")) {
    PDRT_TRY(sound->allocate(device, kind, bytes + SKEW, out_address));
    *out_address = (char *)*out_address + SKEW;
    return PDRT_OK;
  }
  bool impossible = bytes > SIZE_MAX / 1024;
  if (impossible && has_fault("no_message")) return PDRT_OUT_OF_MEMORY;
  if (impossible && has_fault("wrong_status")) return faulty_host->fail(PDRT_DEVICE_ERROR, "full");
  if (bytes == SIZE_MAX && has_fault("size_wraps")) bytes = 1;
  return sound->allocate(device, kind, bytes, out_address);
}

static void free_memory(pdrt_backend_device *device, pdrt_memory_kind kind, void *address,
                        size_t bytes) {
  size_t skew = has_fault("misaligned") ? SKEW : 0;
  sound->free(device, kind, (char *)address - skew, bytes + skew);
}

static pdrt_status copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                        pdrt_copy_direction direction, void *target, const void *source,
                        size_t bytes) {
  if (has_fault("copies_too_much") && direction == PDRT_COPY_DEVICE_TO_DEVICE) bytes++;
  if (has_fault("host_copy_at_once") && direction == PDRT_COPY_HOST_TO_HOST) {
    memcpy(target, source, bytes);
    return PDRT_OK;
  }
  return sound->copy(device, stream, direction, target, source, bytes);
}

static pdrt_status range_map(pdrt_backend_device *device, void *address, size_t bytes) {
  if (has_fault("map_fails")) return faulty_host->fail(PDRT_DEVICE_ERROR, "no page tables");
  return sound->range_map(device, address, bytes);
}

const pdrt_backend *pdrt_backend_entry(void) {
  static pdrt_backend table;
  const pdrt_backend *(*entry)(void) = NULL;
  void *library = dlopen(getenv("FAULTY_BASE"), RTLD_NOW);
  if (!library) return NULL;
  *(void **)&entry = dlsym(library, "pdrt_backend_entry");
  sound = entry();

  table = *sound;
  table.name = "faulty";
  table.device_count = device_count;
  table.device_describe = device_describe;
  table.device_open = device_open;
  table.device_close = device_close;
  table.allocate = allocate;
  table.free = free_memory;
  table.copy = has_fault("lacks_copy") ? NULL : copy;
  table.range_map = range_map;
  spoil_streams(&table);
  spoil_computing(&table);
  return &table;
}

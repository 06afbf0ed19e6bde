/* The entry points of buffers, the allocator and collectors that take a device. */
#include "device/device.h"
#include "device/runtime.h"
#include "memory/allocator.h"
#include "memory/collector.h"
#include "memory/report.h"

static inline pdrt_status check_allocated_kind(pdrt_memory_kind kind) {
  if (kind == PDRT_MEMORY_DEVICE || kind == PDRT_MEMORY_PINNED) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT,
                   "the allocator has PDRT_MEMORY_DEVICE and PDRT_MEMORY_PINNED, but not kind %d",
                   (int)kind);
}

/* Fills in the defaults. */
static inline pdrt_status read_options(pdrt_device *device, const pdrt_buffer_options *given,
                                       pdrt_buffer_options *options) {
  if (!given) {
    *options = (pdrt_buffer_options){0};
  } else if (given->struct_size == sizeof *options) {
    *options = *given;
  } else {
    PDRT_TRY(pdrt_options_read("pdrt_buffer_options", given, options, sizeof *options));
  }
  PDRT_TRY(check_allocated_kind(options->kind));
  return pdrt_device_choose_stream(device, options->stream, &options->stream);
}

pdrt_status pdrt_buffer_create(pdrt_device *device, size_t bytes,
                               const pdrt_buffer_options *options, pdrt_buffer **out_buffer) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_buffer);
  pdrt_buffer_options chosen;
  PDRT_TRY(read_options(device, options, &chosen));
  return pdrt_buffer_allocate(device->memory, chosen.kind, bytes, chosen.stream->track,
                              chosen.owner, out_buffer);
}

pdrt_status pdrt_buffer_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                             size_t bytes, pdrt_deleter deleter, void *user,
                             pdrt_buffer **out_buffer) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_buffer);
  if (bytes) PDRT_REQUIRE(address);
  if ((unsigned)kind > PDRT_MEMORY_HOST) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a pdrt_memory_kind", (int)kind);
  }
  if (bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - (uintptr_t)address) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "%zu bytes at %p pass the end of the address space", bytes,
                     address);
  }
  return pdrt_buffer_adopt(device->memory, kind, address, bytes, deleter, user, out_buffer);
}

pdrt_device *pdrt_buffer_device(const pdrt_buffer *buffer) {
  return buffer ? pdrt_context_device(buffer->context) : NULL;
}

pdrt_status pdrt_allocator_allocate(pdrt_device *device, size_t bytes,
                                    const pdrt_buffer_options *options, void **out_address) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_address);
  pdrt_buffer_options chosen;
  PDRT_TRY(read_options(device, options, &chosen));
  return pdrt_memory_allocate(device->memory, chosen.kind, bytes, chosen.stream->track,
                              chosen.owner, out_address);
}

pdrt_status pdrt_allocator_free(pdrt_device *device, void *address, pdrt_stream *stream) {
  PDRT_REQUIRE(device);
  PDRT_TRY(pdrt_device_choose_stream(device, stream, &stream));
  return pdrt_memory_free(device->memory, address, stream->track);
}

pdrt_status pdrt_allocator_set_limit(pdrt_device *device, size_t bytes) {
  PDRT_REQUIRE(device);
  return pdrt_memory_set_limit(device->memory, bytes);
}

pdrt_status pdrt_allocator_trim(pdrt_device *device) {
  PDRT_REQUIRE(device);
  return pdrt_memory_trim(device->memory);
}

pdrt_status pdrt_allocator_statistics(pdrt_device *device, pdrt_memory_kind kind,
                                      pdrt_memory_statistics *out_statistics) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_statistics);
  PDRT_TRY(check_allocated_kind(kind));
  pdrt_memory_statistics now = pdrt_report_statistics(pdrt_memory_heap(device->memory, kind));
  return pdrt_options_write("pdrt_memory_statistics", &now, sizeof now, out_statistics);
}

pdrt_status pdrt_allocator_reset_peaks(pdrt_device *device) {
  PDRT_REQUIRE(device);
  pdrt_report_reset_peaks(&device->memory->device);
  pdrt_report_reset_peaks(&device->memory->pinned);
  return PDRT_OK;
}

pdrt_status pdrt_allocator_owners(pdrt_device *device, pdrt_memory_kind kind,
                                  pdrt_memory_owner *out_owners, size_t capacity,
                                  size_t *out_count) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_count);
  if (capacity) PDRT_REQUIRE(out_owners);
  PDRT_TRY(check_allocated_kind(kind));
  return pdrt_report_owners(pdrt_memory_heap(device->memory, kind), out_owners, capacity,
                            out_count);
}

pdrt_status pdrt_allocator_start_recording(pdrt_device *device) {
  PDRT_REQUIRE(device);
  return pdrt_report_start_log(&device->memory->device);
}

pdrt_status pdrt_allocator_stop_recording(pdrt_device *device, const char *path) {
  PDRT_REQUIRE(device);
  return pdrt_report_stop_log(&device->memory->device, path);
}

pdrt_status pdrt_collector_create(pdrt_device *device, const pdrt_collector_options *options,
                                  pdrt_collector **out_collector) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_collector);
  pdrt_collector_options chosen;
  PDRT_TRY(pdrt_options_read("pdrt_collector_options", options, &chosen, sizeof chosen));
  if ((unsigned)chosen.mode > PDRT_COLLECTOR_SIDE_STREAM) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a pdrt_collector_mode", (int)chosen.mode);
  }
  if (!chosen.threshold && !chosen.has_threshold) {
    chosen.threshold = device->runtime->settings.collect_threshold;
  }
  PDRT_TRY(pdrt_device_choose_stream(device, chosen.stream, &chosen.stream));
  return pdrt_collector_open(device->memory, chosen.stream, chosen.mode, chosen.threshold,
                             out_collector);
}

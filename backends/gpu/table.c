#include "gpu/kernel.h"
#include "gpu/matmul.h"
#include "gpu/memory.h"
#include "gpu/stream.h"

const pdrt_backend *pdrt_backend_entry(void) {
  static const pdrt_backend table = {
      .struct_size = sizeof table,
      .abi_major = PDRT_BACKEND_ABI_MAJOR,
      .abi_minor = PDRT_BACKEND_ABI_MINOR,
      .name = vendor_backend_name,
      .device_count = gpu_device_count,
      .device_describe = gpu_device_describe,
      .device_open = gpu_device_open,
      .device_close = gpu_device_close,
      .allocate = gpu_allocate,
      .free = gpu_free,
      .copy = gpu_copy,
      .stream_create = gpu_stream_create,
      .stream_destroy = gpu_stream_destroy,
      .stream_wait = gpu_stream_wait,
      .stream_wait_event = gpu_stream_wait_event,
      .stream_callback = gpu_stream_callback,
      .event_create = gpu_event_create,
      .event_destroy = gpu_event_destroy,
      .event_record = gpu_event_record,
      .event_query = gpu_event_query,
      .event_wait = gpu_event_wait,
      .kernel_compile = gpu_kernel_compile,
      .kernel_release = gpu_kernel_release,
      .kernel_launch = gpu_kernel_launch,
      .matmul = gpu_matmul,
      .event_elapsed = gpu_event_elapsed,
#ifdef PDRT_GPU_HAS_RANGES
      .range_reserve = gpu_range_reserve,
      .range_release = gpu_range_release,
      .range_map = gpu_range_map,
      .range_unmap = gpu_range_unmap,
#endif
      .stream_adopt = gpu_stream_adopt,
      .stream_export = gpu_stream_export,
  };
  return &table;
}

#include "table.h"

#include "compute.h"
#include "device.h"
#include "event.h"
#include "memory.h"
#include "stream.h"

const pdrt_backend pdrt_cpu_backend = {
    .struct_size = sizeof(pdrt_backend),
    .abi_major = PDRT_BACKEND_ABI_MAJOR,
    .abi_minor = PDRT_BACKEND_ABI_MINOR,
    .name = "cpu",
    .device_count = pdrt_cpu_device_count,
    .device_describe = pdrt_cpu_device_describe,
    .device_open = pdrt_cpu_device_open,
    .device_close = pdrt_cpu_device_close,
    .allocate = pdrt_cpu_allocate,
    .free = pdrt_cpu_free,
    .copy = pdrt_cpu_copy,
    .stream_create = pdrt_cpu_stream_create,
    .stream_destroy = pdrt_cpu_stream_destroy,
    .stream_wait = pdrt_cpu_stream_wait,
    .stream_wait_event = pdrt_cpu_stream_wait_event,
    .stream_callback = pdrt_cpu_stream_callback,
    .event_create = pdrt_cpu_event_create,
    .event_destroy = pdrt_cpu_event_destroy,
    .event_record = pdrt_cpu_event_record,
    .event_query = pdrt_cpu_event_query,
    .event_wait = pdrt_cpu_event_wait,
    .kernel_compile = pdrt_cpu_compile,
    .kernel_release = pdrt_cpu_release,
    .kernel_launch = pdrt_cpu_launch,
    .matmul = pdrt_cpu_matmul,
    .event_elapsed = pdrt_cpu_event_elapsed,
    .range_reserve = pdrt_cpu_range_reserve,
    .range_release = pdrt_cpu_range_release,
    .range_map = pdrt_cpu_range_map,
    .range_unmap = pdrt_cpu_range_unmap,
    .stream_set_threads = pdrt_cpu_stream_set_threads,
    .host_run = pdrt_cpu_host_run,
};

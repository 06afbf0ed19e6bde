/* The one device: this machine's processors and memory. Functions named after an entry of
 * pdrt_backend, here and in the other headers, have that entry's contract. */
#ifndef PDRT_CPU_DEVICE_H
#define PDRT_CPU_DEVICE_H

#include "team.h"

/* Constant while it is open, but for the team. */
struct pdrt_backend_device {
  const pdrt_backend_host *host;
  pdrt_cpu_isa isa;
  uint32_t default_threads;
  uint64_t memory_bytes;
  pdrt_cpu_team team;
};

pdrt_status pdrt_cpu_device_count(const pdrt_backend_host *host, uint32_t *out_count);
pdrt_status pdrt_cpu_device_describe(const pdrt_backend_host *host, uint32_t index,
                                     pdrt_device_info *info);
pdrt_status pdrt_cpu_device_open(const pdrt_backend_host *host, uint32_t index,
                                 pdrt_backend_device **out_device);
void pdrt_cpu_device_close(pdrt_backend_device *device);

#endif

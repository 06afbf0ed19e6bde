#include "device.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "cgroup.h"
#include "common/exit_gate.h"
#include "fork.h"
#include "pages.h"
#include "sizes.h"

/* The count that `text` starts with, or 0. OMP_NUM_THREADS may go on with those of inner levels. */
static uint32_t parse_threads(const char *text) {
  long count = text ? strtol(text, NULL, 10) : 0;
  return count > 0 ? (uint32_t)smaller((uint64_t)count, PDRT_CPU_MAX_THREADS) : 0;
}

/* Unlike the thread's own affinity, this count survives OpenMP's binding it to one place. */
static uint64_t count_processors(void) {
  if (!pdrt_exit_gate_enter()) return 1;
  int count = omp_get_num_procs();
  pdrt_exit_gate_leave();
  return (uint64_t)count;
}

static pdrt_status survey(const pdrt_backend_host *host, uint32_t index,
                          pdrt_backend_device *device) {
  if (index != 0) {
    return host->fail(PDRT_NO_DEVICE, "there is no CPU device %u: the only one is 0", index);
  }
  pdrt_cpu_cgroup_limits limits = pdrt_cpu_cgroup_read("/proc/self/cgroup", "/sys/fs/cgroup");
  uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t processors = smaller(count_processors(), limits.processors);

  device->host = host;
  device->isa = pdrt_cpu_isa_choose(host->setting(host, "PDRT_CPU_ISA"));
  device->memory_bytes = smaller(installed, limits.memory_bytes);
  device->team.processors = (uint32_t)smaller(processors, PDRT_CPU_MAX_THREADS);
  uint32_t threads = parse_threads(host->setting(host, "PDRT_THREADS"));
  if (!threads) threads = parse_threads(secure_getenv("OMP_NUM_THREADS"));
  device->default_threads = threads ? threads : device->team.processors;
  return PDRT_OK;
}

static void name_processor(char *name, size_t capacity) {
  unsigned brand[13] = {0};
#if defined(__x86_64__)
  for (unsigned part = 0; part < 3; part++) {
    unsigned *words = brand + 4 * part;
    __get_cpuid(0x80000002 + part, &words[0], &words[1], &words[2], &words[3]);
  }
#endif
  const char *text = (const char *)brand;
  text += strspn(text, " ");
  int length = (int)strlen(text);
  while (length > 0 && text[length - 1] == ' ') length--;
  if (length > 0) {
    snprintf(name, capacity, "%.*s", length, text);
  } else {
    snprintf(name, capacity, "CPU");
  }
}

pdrt_status pdrt_cpu_device_count(const pdrt_backend_host *host, uint32_t *out_count) {
  (void)host;
  *out_count = 1;
  return PDRT_OK;
}

pdrt_status pdrt_cpu_device_describe(const pdrt_backend_host *host, uint32_t index,
                                     pdrt_device_info *info) {
  pdrt_backend_device device = {0};
  PDRT_TRY(survey(host, index, &device));
  pdrt_device_info whole = {
      .struct_size = info->struct_size,
      .memory_bytes = device.memory_bytes,
      .alignment = 64,
      .page_bytes = PDRT_CPU_HUGE_PAGE_BYTES,
      .threads = device.default_threads,
      .host_accessible = true,
      .inline_streams = true,
  };
  name_processor(whole.name, sizeof whole.name);
  snprintf(whole.architecture, sizeof whole.architecture, "%s", pdrt_cpu_isa_name(device.isa));
  memcpy(info, &whole, smaller(info->struct_size, sizeof whole));
  return PDRT_OK;
}

pdrt_status pdrt_cpu_device_open(const pdrt_backend_host *host, uint32_t index,
                                 pdrt_backend_device **out_device) {
  if (!pdrt_cpu_fork_watch() || !pdrt_exit_gate_watch()) {
    return host->fail(PDRT_OUT_OF_HOST_MEMORY, "no room to register handlers for fork and exit");
  }
  pdrt_backend_device *device = host->allocate(sizeof *device);
  if (!device) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = survey(host, index, device);
  if (status != PDRT_OK) {
    host->free(device);
    return status;
  }
  *out_device = device;
  return PDRT_OK;
}

void pdrt_cpu_device_close(pdrt_backend_device *device) {
  pdrt_cpu_team_release(&device->team);
  device->host->free(device);
}

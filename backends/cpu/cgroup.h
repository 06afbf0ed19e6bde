/* The limits that Linux's control groups, of either version, put on this process. */
#ifndef PDRT_CPU_CGROUP_H
#define PDRT_CPU_CGROUP_H

#include <stdint.h>

/* UINT64_MAX stands for no limit. */
typedef struct pdrt_cpu_cgroup_limits {
  uint64_t processors; /* the quota, rounded up */
  uint64_t memory_bytes;
} pdrt_cpu_cgroup_limits;

/* The tightest limits on the groups that the file `membership` lists and on their ancestors, in the
 * tree mounted at `root`. What cannot be read sets no limit. */
pdrt_cpu_cgroup_limits pdrt_cpu_cgroup_read(const char *membership, const char *root);

#endif

/* Noticing that the process is a forked child, where libgomp would wait for threads that exist only
 * in the parent. */
#ifndef PDRT_CPU_FORK_H
#define PDRT_CPU_FORK_H

#include <stdbool.h>

/* Starts watching. False if the C library has no room to. */
bool pdrt_cpu_fork_watch(void);

/* Whether the process has forked since, or did so earlier with OpenMP possibly in use. */
bool pdrt_cpu_fork_happened(void);

#endif

/* Noticing that the process has forked, and so has lost every thread but one. */
#ifndef PDRT_CPU_FORK_H
#define PDRT_CPU_FORK_H

#include <stdbool.h>

/* Starts counting. False if the C library has no room to. */
bool pdrt_cpu_fork_watch(void);

/* How many forks lie between this process and the one that started counting. */
unsigned pdrt_cpu_fork_depth(void);

#endif

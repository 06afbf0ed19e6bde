#ifndef PDRT_CPU_TABLE_H
#define PDRT_CPU_TABLE_H

#include <pdrt/backend.h>

/* What the plugin exports, and what a host that links the backend in registers. */
extern const pdrt_backend pdrt_cpu_backend;

#endif

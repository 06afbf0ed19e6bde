/* The CPU backend, for a host that links pdrt statically. The shared library does not have it. */
#ifndef PDRT_CPU_H
#define PDRT_CPU_H

#include <pdrt/backend.h>

PDRT_BEGIN_DECLARATIONS

/* The table to give to pdrt_runtime_add_backend. */
extern const pdrt_backend pdrt_cpu_backend;

PDRT_END_DECLARATIONS

#endif

/* Kernels and matrix products, on streams. */
#ifndef PDRT_CPU_COMPUTE_H
#define PDRT_CPU_COMPUTE_H

#include <pdrt/backend.h>

pdrt_status pdrt_cpu_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            const pdrt_backend_matmul *product);

#endif

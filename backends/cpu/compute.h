/* Kernels and matrix products, on streams. */
#ifndef PDRT_CPU_COMPUTE_H
#define PDRT_CPU_COMPUTE_H

#include <pdrt/backend.h>

pdrt_status pdrt_cpu_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                             pdrt_backend_kernel **out_kernel);
void pdrt_cpu_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel);
pdrt_status pdrt_cpu_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch);
pdrt_status pdrt_cpu_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            const pdrt_backend_matmul *product);

#endif

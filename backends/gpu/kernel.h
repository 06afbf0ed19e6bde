/* Kernels of the IR. The functions are the table's entries of the same names. */
#ifndef PDRT_GPU_KERNEL_H
#define PDRT_GPU_KERNEL_H

#include <pdrt/backend.h>

pdrt_status gpu_kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                               pdrt_backend_kernel **out_kernel);
void gpu_kernel_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel);
pdrt_status gpu_kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                              pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch);

#endif

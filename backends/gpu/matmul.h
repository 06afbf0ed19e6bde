#ifndef PDRT_GPU_MATMUL_H
#define PDRT_GPU_MATMUL_H

#include <pdrt/backend.h>

pdrt_status gpu_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                       const pdrt_backend_matmul *product);

#endif

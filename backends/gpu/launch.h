/* What launches of IR kernels and of matrix products share. */
#ifndef PDRT_GPU_LAUNCH_H
#define PDRT_GPU_LAUNCH_H

#include "gpu/kernels/parameters.h"
#include "gpu/stream.h"

/* Kernels loop over what their grid does not cover. The first limit keeps blocks times threads
 * under 2^32, as HIP requires; the second is CUDA's. */
enum { GPU_MAX_BLOCKS_X = 1 << 22, GPU_MAX_BLOCKS_Y = 65535 };

static inline uint64_t gpu_divide_up(uint64_t count, uint64_t size) {
  return count / size + (count % size != 0);
}

/* Enough for `count` items at `size` a block, but from 1 to `most`. */
static inline uint32_t gpu_blocks_for(uint64_t count, uint64_t size, uint64_t most) {
  uint64_t blocks = gpu_divide_up(count, size);
  if (blocks > most) blocks = most;
  return blocks ? (uint32_t)blocks : 1;
}

/* Whether `bytes`, an address or a stride, suits wide accesses. */
static inline bool gpu_is_pack_aligned(uint64_t bytes, size_t element_bytes) {
  return (bytes & (GPU_PACK_ALIGNMENT(element_bytes) - 1)) == 0;
}

static inline pdrt_status gpu_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                     void *function, const vendor_launch *launch) {
  vendor_binding binding;
  PDRT_TRY(gpu_enter_stream(device, stream, &binding));
  return gpu_leave(device, &binding, vendor_function_launch(function, stream->native, launch),
                   "launch a kernel");
}

#endif

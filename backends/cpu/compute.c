#include "compute.h"

#include <string.h>

#include "device.h"
#include "kernel/kernel.h"
#include "matmul/matmul.h"
#include "stream.h"

struct pdrt_backend_kernel {
  pdrt_cpu_kernel *compiled;
  size_t operand_bytes, scalar_bytes;
};

typedef struct borrowed_launch {
  pdrt_cpu_kernel *compiled;
  const pdrt_ir_launch *launch;
} borrowed_launch;

/* Only as much of it is queued as the kernel fills. */
typedef struct copied_launch {
  const pdrt_backend_kernel *kernel;
  pdrt_ir_launch launch;
  /* The operands, and straight after them the scalars. */
  char arrays[PDRT_IR_MAX_OPERANDS * sizeof(pdrt_ir_operand) +
              PDRT_IR_MAX_SCALARS * sizeof(uint64_t)];
} copied_launch;

pdrt_status pdrt_cpu_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                             pdrt_backend_kernel **out_kernel) {
  pdrt_backend_kernel *kernel = device->host->allocate(sizeof *kernel);
  if (!kernel) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = pdrt_cpu_kernel_compile(device->host, device->isa, code, &kernel->compiled);
  if (status != PDRT_OK) {
    device->host->free(kernel);
    return status;
  }
  kernel->operand_bytes = code->operand_count * sizeof(pdrt_ir_operand);
  kernel->scalar_bytes = code->scalar_count * sizeof(uint64_t);
  *out_kernel = kernel;
  return PDRT_OK;
}

void pdrt_cpu_release(pdrt_backend_device *device, pdrt_backend_kernel *kernel) {
  pdrt_cpu_kernel_release(kernel->compiled);
  device->host->free(kernel);
}

static void run_borrowed(const pdrt_cpu_context *context, const void *arguments) {
  const borrowed_launch *borrowed = arguments;
  pdrt_cpu_kernel_run(borrowed->compiled, context, borrowed->launch);
}

static void run_copied(const pdrt_cpu_context *context, const void *arguments) {
  const copied_launch *copied = arguments;
  pdrt_ir_launch launch = copied->launch;
  launch.operands = (const pdrt_ir_operand *)copied->arrays;
  launch.scalars = (const uint64_t *)(copied->arrays + copied->kernel->operand_bytes);
  pdrt_cpu_kernel_run(copied->kernel->compiled, context, &launch);
}

static pdrt_status queue_launch(pdrt_backend_stream *stream, const pdrt_backend_kernel *kernel,
                                const pdrt_ir_launch *launch) {
  copied_launch copied;
  copied.kernel = kernel;
  copied.launch = *launch;
  size_t operands = kernel->operand_bytes, scalars = kernel->scalar_bytes;
  if (operands) memcpy(copied.arrays, launch->operands, operands);
  if (scalars) memcpy(copied.arrays + operands, launch->scalars, scalars);
  return pdrt_cpu_stream_compute(stream, run_copied, &copied,
                                 offsetof(copied_launch, arrays) + operands + scalars);
}

pdrt_status pdrt_cpu_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch) {
  (void)device;
  if (stream->queue) return queue_launch(stream, kernel, launch);
  borrowed_launch borrowed = {kernel->compiled, launch};
  return pdrt_cpu_stream_compute(stream, run_borrowed, &borrowed, sizeof borrowed);
}

static void run_product(const pdrt_cpu_context *context, const void *arguments) {
  pdrt_cpu_matmul_run(context, arguments);
}

pdrt_status pdrt_cpu_matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                            const pdrt_backend_matmul *product) {
  if (product->type != PDRT_F32 && product->type != PDRT_F64) {
    return device->host->fail(PDRT_UNSUPPORTED, "the CPU backend has no matrix product of %s",
                              pdrt_type_name(product->type));
  }
  return pdrt_cpu_stream_compute(stream, run_product, product, sizeof *product);
}

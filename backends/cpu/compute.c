#include "compute.h"

#include "device.h"
#include "matmul/matmul.h"
#include "stream.h"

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

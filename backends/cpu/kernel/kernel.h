/* Kernels of <pdrt/ir.h>, interpreted with SIMD code. */
#ifndef PDRT_CPU_KERNEL_KERNEL_H
#define PDRT_CPU_KERNEL_KERNEL_H

#include "team.h"

typedef struct pdrt_cpu_kernel pdrt_cpu_kernel;

/* `code` has passed pdrt_ir_verify, and is not kept. `host` must outlive the kernel. Fails with
 * PDRT_OUT_OF_HOST_MEMORY, or with PDRT_UNSUPPORTED for an opcode or type newer than this backend.
 */
pdrt_status pdrt_cpu_kernel_compile(const pdrt_backend_host *host, pdrt_cpu_isa isa,
                                    const pdrt_ir_kernel *code, pdrt_cpu_kernel **out_kernel);

/* Accepts NULL. */
void pdrt_cpu_kernel_release(pdrt_cpu_kernel *kernel);

/* Returns when the launch has finished, having used as many of the context's threads as the work
 * is worth. It allocates nothing. Any number of threads may run one kernel at once. */
void pdrt_cpu_kernel_run(pdrt_cpu_kernel *kernel, const pdrt_cpu_context *context,
                         const pdrt_ir_launch *launch);

#endif

#ifndef PDRT_CPU_MATMUL_MATMUL_H
#define PDRT_CPU_MATMUL_MATMUL_H

#include "team.h"

/* Returns when the product has finished, having used as many of the context's threads as it is
 * worth. It allocates nothing. */
void pdrt_cpu_matmul_run(const pdrt_cpu_context *context, const pdrt_backend_matmul *product);

#endif

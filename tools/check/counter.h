/* Numbers on the device, and a kernel that adds a scalar to each in place. The totals show whether
 * every launch ran once, alone and with its own arguments. */
#ifndef PDRT_CHECK_COUNTER_H
#define PDRT_CHECK_COUNTER_H

#include "probe.h"

typedef struct check_counter {
  pdrt_backend_kernel *kernel;
  uint64_t *cells;
} check_counter;

pdrt_ir_kernel counter_code(check_probe *probe);
/* Skips the rule where the backend does not support the kernel. */
pdrt_backend_kernel *counter_compile(check_probe *probe);

/* Starts at zero. */
check_counter counter_make(check_probe *probe, pdrt_backend_stream *stream,
                           pdrt_backend_kernel *kernel);
/* Queues a launch, and then overwrites what it passed. */
pdrt_status counter_add(check_probe *probe, pdrt_backend_stream *stream,
                        const check_counter *counter, uint64_t step);
void counter_expect(check_probe *probe, pdrt_backend_stream *stream, const check_counter *counter,
                    uint64_t total, const char *what);

#endif

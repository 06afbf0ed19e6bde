/* Source text that grows as it is printed. Running out of memory is noticed once, at the end. */
#ifndef PDRT_GPU_TEXT_H
#define PDRT_GPU_TEXT_H

#include <pdrt/backend.h>

typedef struct gpu_text {
  const pdrt_backend_host *host;
  char *characters;
  size_t length, capacity;
  bool failed;
} gpu_text;

void gpu_print(gpu_text *text, const char *format, ...) PDRT_PRINTF(2, 3);
void gpu_text_free(gpu_text *text);

/* The files of kernels/, embedded by the build. The prelude includes pdrt/kernel_math.h. */
extern const char gpu_prelude_source[];
extern const char gpu_matmul_source[];

#endif

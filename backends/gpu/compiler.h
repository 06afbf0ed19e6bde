/* A vendor's run-time compiler. NVRTC and hipRTC have the same functions under two prefixes. */
#ifndef PDRT_GPU_COMPILER_H
#define PDRT_GPU_COMPILER_H

#include "gpu/vendor.h"

enum { GPU_COMPILER_MAX_OPTIONS = 8 };

/* Filled in place, since the options point into it. Each function returns 0 for success. */
struct gpu_compiler {
  void *library;
  int (*version)(int *out_major, int *out_minor);
  const char *(*result_name)(int result);
  int (*create)(void **out_program, const char *source, const char *name, int header_count,
                const char **headers, const char **header_names);
  int (*compile)(void *program, int option_count, const char **options);
  int (*log_size)(void *program, size_t *out_bytes);
  int (*log)(void *program, char *out_log);
  int (*image_size)(void *program, size_t *out_bytes);
  int (*image)(void *program, char *out_image);
  int (*destroy)(void **program);

  const char *options[GPU_COMPILER_MAX_OPTIONS]; /* ends with NULL */
  char architecture_option[64];
};

/* Machine code, from the host's allocator. */
typedef struct gpu_image {
  char *bytes;
  size_t size;
} gpu_image;

/* Has `exit` wait for a compilation in progress, and refuse other threads' later ones. False if
 * the C library has no room to. */
bool gpu_compiler_watch_exit(void);

/* Opens the library whose functions begin with `prefix`, and calls its machine code `image_word`.
 * Returns NULL, or why it could not. */
const char *gpu_compiler_open(gpu_compiler *compiler, const char *file, const char *prefix,
                              const char *image_word);

/* The file that the compiler was loaded from. */
const char *gpu_compiler_path(const gpu_compiler *compiler);

pdrt_status gpu_compiler_run(const pdrt_backend_host *host, const gpu_compiler *compiler,
                             const char *source, gpu_image *out_image);

#endif

/* Finds an NVRTC that suits the driver and the device. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver.h"
#include "gpu/compiler.h"
#include "gpu/library.h"

enum { OLDEST_MAJOR_VERSION = 11, MAX_ARCHITECTURES = 256 };

/* A compiler drops old architectures and lacks new ones. Returns NULL, or why it does not suit. */
static const char *check_architecture(const char *file, const char *architecture) {
  int (*count_known)(int *out_count);
  int (*list_known)(int *out_numbers);
  gpu_symbol symbols[] = {{"nvrtcGetNumSupportedArchs", &count_known},
                          {"nvrtcGetSupportedArchs", &list_known}};
  const char *reason = NULL;
  if (!gpu_library_open(file, symbols, GPU_COUNT_OF(symbols), &reason)) return reason;
  int count = 0, known[MAX_ARCHITECTURES];
  if (count_known(&count) || count > MAX_ARCHITECTURES || list_known(known)) count = 0;
  long wanted = strtol(architecture + strlen("sm_"), NULL, 10);
  for (int i = 0; i < count; i++) {
    if (known[i] == wanted) return NULL;
  }
  return "it does not support that architecture";
}

/* NVRTC opens its second library by name alone, which fails in a folder off the library path unless
 * that one is loaded already. */
static void load_builtins(const gpu_compiler *compiler) {
  const char *path = gpu_compiler_path(compiler);
  const char *slash = strrchr(path, '/');
  int major = 0, minor = 0;
  if (!slash || compiler->version(&major, &minor)) return;
  char file[PATH_MAX];
  snprintf(file, sizeof file, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - path), path, major,
           minor);
  const char *ignored = NULL;
  gpu_library_open(file, NULL, 0, &ignored);
}

typedef struct library_search {
  gpu_compiler *compiler;
  const char *architecture;
  bool saw_library;
  char reason[512]; /* for the first library that opened, or else the first that was tried */
} library_search;

static bool try_file(library_search *search, const char *file) {
  const char *reason = gpu_compiler_open(search->compiler, file, "nvrtc", "CUBIN");
  bool opened = !reason;
  if (opened) reason = check_architecture(file, search->architecture);
  if (!reason) return true;
  if (opened && !search->saw_library) {
    snprintf(search->reason, sizeof search->reason, "%.300s: %.200s", file, reason);
    search->saw_library = true;
  } else if (!search->reason[0]) {
    snprintf(search->reason, sizeof search->reason, "%s", reason);
  }
  return false;
}

/* A driver loads the machine code of its own major version and of older ones. */
static bool try_usual_files(library_search *search) {
  static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
  for (int major = cuda_driver_major_version(); major >= OLDEST_MAJOR_VERSION; major--) {
    for (size_t i = 0; i < GPU_COUNT_OF(folders); i++) {
      char file[64];
      snprintf(file, sizeof file, "%slibnvrtc.so.%d%s", folders[i], major, major == 11 ? ".2" : "");
      if (try_file(search, file)) return true;
    }
  }
  return false;
}

pdrt_status vendor_compiler_open(const pdrt_backend_host *host, const char *architecture,
                                 gpu_compiler *compiler) {
  library_search search = {compiler, architecture};
  const char *chosen = host->option(host, "compiler");
  if (!(chosen ? try_file(&search, chosen) : try_usual_files(&search))) {
    return host->fail(PDRT_NO_DRIVER,
                      "kernels need an NVRTC of CUDA %d or older that supports %s (%s). Install "
                      "one, or name its file with the key `compiler` in plugins.conf",
                      cuda_driver_major_version(), architecture, search.reason);
  }
  load_builtins(compiler);
  /* A real architecture gives a cubin. An older driver would reject this compiler's PTX. */
  snprintf(compiler->architecture_option, sizeof compiler->architecture_option,
           "--gpu-architecture=%s", architecture);
  const char *options[GPU_COMPILER_MAX_OPTIONS] = {compiler->architecture_option, "--fmad=false",
                                                   "--ftz=false", "--prec-div=true",
                                                   "--prec-sqrt=true"};
  memcpy(compiler->options, options, sizeof options);
  return PDRT_OK;
}

/* Finds hipRTC. */
#include <hip/hip_version.h>
#include <stdio.h>
#include <string.h>

#include "gpu/compiler.h"
#include "gpu/library.h"

/* Until ROCm 6, hipRTC is part of the runtime's library. */
#if HIP_VERSION_MAJOR >= 6
#define COMPILER_FILE "libhiprtc.so." GPU_TEXT_OF(HIP_VERSION_MAJOR)
#else
#define COMPILER_FILE "libamdhip64.so." GPU_TEXT_OF(HIP_VERSION_MAJOR)
#endif

/* hipRTC 5.2 aborts the process on any other target. Later ones report an error. */
static bool is_safe_target(const char *architecture) {
  static const char *const known[] = {"gfx803",  "gfx900",  "gfx902",  "gfx904",  "gfx906",
                                      "gfx908",  "gfx909",  "gfx90a",  "gfx90c",  "gfx1010",
                                      "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031",
                                      "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"};
  bool safe = HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR > 502;
  for (size_t i = 0; !safe && i < GPU_COUNT_OF(known); i++) {
    safe = strcmp(known[i], architecture) == 0;
  }
  return safe;
}

pdrt_status vendor_compiler_open(const pdrt_backend_host *host, const char *architecture,
                                 gpu_compiler *compiler) {
  if (!is_safe_target(architecture)) {
    return host->fail(PDRT_UNSUPPORTED,
                      "hipRTC %d.%d cannot compile for %s; build pdrt against a newer ROCm",
                      HIP_VERSION_MAJOR, HIP_VERSION_MINOR, architecture);
  }
  const char *chosen = host->option(host, "compiler");
  const char *reason =
      gpu_compiler_open(compiler, chosen ? chosen : COMPILER_FILE, "hiprtc", "Code");
  if (reason && !chosen) {
    reason = gpu_compiler_open(compiler, "/opt/rocm/lib/" COMPILER_FILE, "hiprtc", "Code");
  }
  if (reason) {
    return host->fail(PDRT_NO_DRIVER,
                      "kernels need hipRTC (%s). Install it, or name its file with the key "
                      "`compiler` in plugins.conf",
                      reason);
  }
  snprintf(compiler->architecture_option, sizeof compiler->architecture_option,
           "--gpu-architecture=%s", architecture);
  const char *options[GPU_COMPILER_MAX_OPTIONS] = {
      compiler->architecture_option, "-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero",
      "-fhip-fp32-correctly-rounded-divide-sqrt"};
  memcpy(compiler->options, options, sizeof options);
  return PDRT_OK;
}

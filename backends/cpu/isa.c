#include "isa.h"

#include <stdbool.h>
#include <strings.h>

#if defined(__x86_64__)
#include <cpuid.h>

/* Not every compiler's __builtin_cpu_supports knows this one. */
static bool has_f16c(void) {
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static pdrt_cpu_isa best_isa(void) {
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
              __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && has_f16c();
  if (!avx2) return PDRT_CPU_BASELINE;
  bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512vl");
  return avx512 ? PDRT_CPU_AVX512 : PDRT_CPU_AVX2;
}
#else
static pdrt_cpu_isa best_isa(void) {
  return PDRT_CPU_BASELINE;
}
#endif

pdrt_cpu_isa pdrt_cpu_isa_choose(const char *highest) {
  pdrt_cpu_isa best = best_isa();
  for (pdrt_cpu_isa isa = PDRT_CPU_BASELINE; highest && isa < best; isa++) {
    if (strcasecmp(highest, pdrt_cpu_isa_name(isa)) == 0) return isa;
  }
  return best;
}

const char *pdrt_cpu_isa_name(pdrt_cpu_isa isa) {
  static const char *const names[] = {"baseline", "avx2", "avx512"};
  return names[isa];
}

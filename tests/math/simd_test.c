/* Runs simd_cases.c on every instruction set that this processor has. */
#include "math/simd_cases.h"

int main(void) {
  static simd_cases_function *const run[] = PDRT_CPU_ISA_TABLE(run_simd_cases);
  int failures = 0;
  for (size_t isa = 0; isa < sizeof run / sizeof run[0]; isa++) {
    if (isa <= pdrt_cpu_isa_choose(NULL)) failures += run[isa]();
  }
  return failures != 0;
}

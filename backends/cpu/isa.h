/* The instruction sets that the plugin is built for, and the choice among them.
 *
 * A source given to pdrt_cpu_add_isa_sources in CMake is compiled once for each, and wraps the
 * names that it exports in PDRT_CPU_PER_ISA. Every other source needs no more than the baseline,
 * and reaches that code through a table:
 *
 *   PDRT_CPU_DECLARE_PER_ISA(work_function, pdrt_cpu_work);
 *   static work_function *const work[] = PDRT_CPU_ISA_TABLE(pdrt_cpu_work); */
#ifndef PDRT_CPU_ISA_H
#define PDRT_CPU_ISA_H

typedef enum pdrt_cpu_isa {
  PDRT_CPU_BASELINE, /* whatever the compiler assumes; the only one on other processors than x86 */
  PDRT_CPU_AVX2,     /* with FMA, F16C, BMI1 and BMI2 */
  PDRT_CPU_AVX512,   /* F, CD, DQ, BW and VL */
} pdrt_cpu_isa;

#define PDRT_CPU_JOIN_(name, suffix) name##_##suffix
#define PDRT_CPU_JOIN(name, suffix) PDRT_CPU_JOIN_(name, suffix)
#define PDRT_CPU_PER_ISA(name) PDRT_CPU_JOIN(name, PDRT_CPU_ISA_SUFFIX)

/* `type` is a function type or an object type. The table holds addresses, by pdrt_cpu_isa. */
#if defined(__x86_64__)
#define PDRT_CPU_DECLARE_PER_ISA(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define PDRT_CPU_ISA_TABLE(name) \
  { &name##_baseline, &name##_avx2, &name##_avx512 }
#else
#define PDRT_CPU_DECLARE_PER_ISA(type, name) extern type name##_baseline
#define PDRT_CPU_ISA_TABLE(name) \
  { &name##_baseline }
#endif

/* The best that this processor and its operating system run, and no higher than the one that
 * `highest` names. NULL sets no cap. */
pdrt_cpu_isa pdrt_cpu_isa_choose(const char *highest);

const char *pdrt_cpu_isa_name(pdrt_cpu_isa isa);

#endif

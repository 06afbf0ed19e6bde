/* What simd_cases.c defines for each instruction set. */
#ifndef PDRT_TESTS_MATH_SIMD_CASES_H
#define PDRT_TESTS_MATH_SIMD_CASES_H

#include <stddef.h>

#include "isa.h"

/* Runs the tests, and returns the number that failed. */
typedef int simd_cases_function(void);
PDRT_CPU_DECLARE_PER_ISA(simd_cases_function, run_simd_cases);

/* One of the f64 math functions, by number. */
typedef double math_f64_function(size_t function, double a, double b);
PDRT_CPU_DECLARE_PER_ISA(math_f64_function, one_math_f64);

#endif

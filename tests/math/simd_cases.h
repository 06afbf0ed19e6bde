/* Runs the vector tests of one instruction set, and returns the number that failed. */
#ifndef PDRT_TESTS_MATH_SIMD_CASES_H
#define PDRT_TESTS_MATH_SIMD_CASES_H

#include "isa.h"

typedef int simd_cases_function(void);
PDRT_CPU_DECLARE_PER_ISA(simd_cases_function, run_simd_cases);

#endif

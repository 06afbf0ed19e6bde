/* What each opcode computes, on values as value.h holds them. `given` is the type of argument a. */
#ifndef PDRT_REFERENCE_ARITHMETIC_H
#define PDRT_REFERENCE_ARITHMETIC_H

#include <pdrt/ir.h>

/* How far a backend's f64 math functions may be from the true result. */
#define REFERENCE_F64_MATH_ULPS 4

/* The plain, math, compare, select and convert forms. */
uint64_t reference_apply(const pdrt_ir_instruction *instruction, pdrt_type given,
                         const uint64_t arguments[3]);

/* A row or segment reduction of at least one term. It overwrites the terms. A sum is f64 or i64. */
uint64_t reference_reduce(const pdrt_ir_instruction *instruction, pdrt_type given, uint64_t *terms,
                          uint64_t count);

/* RANDOM at position row * columns + column. */
uint64_t reference_random(pdrt_type type, uint64_t key, uint64_t counter, uint64_t position);

#endif

/* Plain scalar references for elements and sums. They share no code with pdrt. */
#ifndef PDRT_TESTS_VECTOR_NUMBER_H
#define PDRT_TESTS_VECTOR_NUMBER_H

#include <pdrt/types.h>

#include "support/test.h"

/* PDRT_F64 for an element of any float type, and PDRT_I64 for all others. */
typedef pdrt_scalar number;

long double number_value(number x);

/* What an element of `type` holds after a cast: rounded once, wrapped or saturated. */
number number_cast(number x, pdrt_type type);

/* All NaNs are the same, and the two zeros are not. */
bool number_same(number a, number b);

/* `x` is a value of `type`. */
void number_encode(number x, pdrt_type type, void *out_element);
number number_decode(pdrt_type type, const void *element);

/* The lesser or the greater: NaN if either is, and -0 < +0. */
number number_extreme(number a, number b, bool is_greatest);

/* These take `count` numbers that lie `step` apart. A float sum follows the tree of ir.h. */
number number_sum(pdrt_type type, const number *values, size_t count, size_t step);
size_t number_find_extreme(const number *values, size_t count, size_t step, bool is_greatest);

/* A random value of `type`. Wild ones include NaN, infinities, zeros and the type's ends. */
number number_sample(pdrt_type type, bool is_wild, uint64_t *seed);

#endif

/* The device that PDRT_BACKEND names, and vectors on it that are unaligned and have guard elements
 * on both sides. All that these functions give lasts until end_case, or the end of the test. */
#ifndef PDRT_TESTS_VECTOR_HARNESS_H
#define PDRT_TESTS_VECTOR_HARNESS_H

#include <pdrt/pdrt.h>

#include "vector/number.h"

extern pdrt_device *harness_device;

int harness_open(void **state);
int harness_close(void **state);
int harness_end_test(void **state);

#define harness_test(function) cmocka_unit_test_teardown(function, harness_end_test)
#define harness_run(tests) cmocka_run_group_tests(tests, harness_open, harness_close)

/* Checks the guards, and releases everything. */
void end_case(void);

/* Whether the device may be an emulated GPU, where every kernel and element is costly. */
bool harness_is_slow(void);

/* Calls `check` for each type and telling size, or on a slow device for a few, and ends the case.
 */
void for_each_type_and_size(void (*check)(pdrt_type type, size_t size, uint64_t *seed));

/* On the CPU, calls `check` with a device of each instruction set and 1, 2 and 7 threads. On other
 * backends it calls it once. */
void for_each_processor(void (*check)(void));

void *case_memory(size_t bytes);
pdrt_vector *case_vector(pdrt_vector *vector); /* takes over the reference */

number *new_numbers(size_t count);
number *sample_numbers(pdrt_type type, size_t count, bool is_wild, uint64_t *seed);
number *cast_numbers(pdrt_type type, const double *values, size_t count);
size_t shape_size(pdrt_shape shape);

/* `values` may be NULL. */
pdrt_vector *new_vector(pdrt_type type, pdrt_shape shape, const number *values);
pdrt_vector *slice_of(pdrt_vector *vector, size_t start, size_t count);
pdrt_vector *reshaped(pdrt_vector *vector, pdrt_shape shape);
number *numbers_in(pdrt_vector *vector);

/* `context` is for the message. */
void check_holds(pdrt_vector *vector, const number *expected, const char *context);
void check_listed(pdrt_vector *vector, const double *expected, size_t count, const char *context);
void check_number(number actual, number expected, const char *context);

#define LISTED(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))
#define BINDINGS(...) \
  (const pdrt_binding[]){__VA_ARGS__}, COUNT_OF(((const pdrt_binding[]){__VA_ARGS__}))

pdrt_vector *listed_vector(pdrt_type type, const double *values, size_t count);

#define vector_of(type, ...) listed_vector(type, LISTED(__VA_ARGS__))
#define assert_holds(vector, ...) check_listed(vector, LISTED(__VA_ARGS__), #vector)

number reduced(pdrt_vector *vector, pdrt_reduction reduction);

/* The value of a bare expression. */
pdrt_vector *evaluated(const char *text, const pdrt_binding *bindings, size_t count);

#endif

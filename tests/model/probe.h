/* Comparing pdrt with the model, now or when queued work has run. */
#ifndef PDRT_TESTS_MODEL_PROBE_H
#define PDRT_TESTS_MODEL_PROBE_H

#include "model/operands.h"

void check_elements(pdrt_type type, const void *elements, const int *values, size_t count,
                    const char *reader);
void check_scalar(pdrt_scalar scalar, int64_t value, const char *reader);
/* Reads the vector, and so waits for whatever writes it. */
pdrt_status check_vector(worker *self, pdrt_vector *vector, const int *values);
uint64_t elements_checked(void);

/* A read that is queued on a stream, and what the model held at that moment. */
typedef struct probe probe;
pdrt_status probe_start(worker *self, pdrt_stream *stream, const char *reader, probe **out_probe);
/* Compares and frees. It may run on any thread. */
void probe_finish(void *object);

/* Counts the callbacks, deleters and destructors that pdrt owes. */
void promise_made(void);
void promise_kept(void);
long promises_open(void);

#endif

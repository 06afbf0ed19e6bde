/* The vectors that a step works on: parts of the world's storages, which it makes as needed. All
 * last until the end of the step. */
#ifndef PDRT_TESTS_MODEL_OPERANDS_H
#define PDRT_TESTS_MODEL_OPERANDS_H

#include "model/world.h"

#define COMPUTABLE (1u << ON_DEVICE | 1u << MIRRORED)
#define PLAIN (1u << ON_DEVICE | 1u << ON_HOST)
#define ANYWHERE (COMPUTABLE | PLAIN)

typedef struct operand {
  pdrt_vector *vector;
  int *values; /* the model's */
  size_t count;
  pdrt_type type;
  model_view view; /* of the same elements; it holds nothing itself */
} operand;

/* Mostly small, and now and then long enough for a sum to need scratch. */
size_t any_count(worker *self);

/* A view of exactly `wish.count` elements, of a storage that is found or else made. */
pdrt_status take_view(worker *self, model_wish wish, model_view *out_view);
/* The same as a vector of that shape; of a mirror, the step's side. */
pdrt_status take(worker *self, model_wish wish, pdrt_shape shape, operand *out_operand);
/* Of the step's type, where its device can compute. Take a step's target first. */
pdrt_status take_target(worker *self, pdrt_shape shape, operand *out_operand);
pdrt_status take_source(worker *self, pdrt_shape shape, operand *out_operand);

/* Makes a storage of random values in one of several ways, and publishes it. */
pdrt_status make_view(worker *self, model_place place, pdrt_type type, size_t count,
                      model_view *out_view);

/* An uninitialised vector that only this step sees. */
pdrt_status make_temporary(worker *self, pdrt_type type, pdrt_shape shape,
                           pdrt_vector **out_vector);

/* Queues target = result % MODULUS on any stream, and does the same in the model. */
pdrt_status assign_result(worker *self, const operand *target, pdrt_vector *result,
                          const int *values);

int *new_values(worker *self, size_t count);
int *random_values(worker *self, size_t count);
void *encoded(worker *self, pdrt_type type, const int *values, size_t count);
void encode(pdrt_type type, const int *values, size_t count, void *elements);

#define BINDINGS(...) \
  (const pdrt_binding[]){__VA_ARGS__}, COUNT_OF(((const pdrt_binding[]){__VA_ARGS__}))

#endif

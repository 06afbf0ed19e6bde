/* A 784-256-128-10 network with tanh GELU, trained by Adam. Start reading here. */
#ifndef TRAIN_NETWORK_H
#define TRAIN_NETWORK_H

#include "dataset.h"

/* A parameter p has the moments mp and vp, and in a program, the gradient dp. */
struct parameter {
  const char *name;
  size_t rows, columns;
};

enum { PARAMETER_COUNT = 6 };
extern const struct parameter parameters[PARAMETER_COUNT];

/* Puts new weights and Adam's moments in the scope. */
pdrt_status network_initialise(pdrt_device *device, pdrt_generator *generator, pdrt_scope *scope);

/* Records what becomes of a parameter once its gradient is known. */
typedef pdrt_status update_recorder(pdrt_program *p, const char *name);
pdrt_status network_record_adam(pdrt_program *p, const char *name);

/* Both programs read the scope's `images` and `labels`, at the rows that its `ids` picks. */

/* One step of training. It takes the scalar `t`, which counts steps from 1, and leaves `loss`. */
pdrt_status network_record_training(pdrt_program *program, update_recorder *record_update);

/* Leaves `correct`, the number of right answers. */
pdrt_status network_record_test(pdrt_program *program);

/* FNV-1a over the bytes of all weights and biases. */
pdrt_status network_hash(pdrt_scope *scope, uint64_t *out_hash);

#endif

/* A 784-256-128-10 network with tanh GELU, trained by Adam. Start reading here. */
#ifndef TRAIN_NETWORK_H
#define TRAIN_NETWORK_H

#include "dataset.h"

/* Puts new weights and Adam's moments in the scope. */
pdrt_status network_initialise(pdrt_device *device, pdrt_generator *generator, pdrt_scope *scope);

/* Both programs read the scope's `images` and `labels`, at the rows that its `ids` picks. */

/* One step of training. It takes the scalar `t`, which counts steps from 1, and leaves `loss`. */
pdrt_status network_record_training(pdrt_program *program);

/* Leaves `correct`, the number of right answers. */
pdrt_status network_record_test(pdrt_program *program);

/* FNV-1a over the bytes of all weights and biases. */
pdrt_status network_hash(pdrt_scope *scope, uint64_t *out_hash);

#endif

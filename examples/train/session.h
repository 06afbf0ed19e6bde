/* What surrounds the steps of training: the data, the order of batches and the test. */
#ifndef TRAIN_SESSION_H
#define TRAIN_SESSION_H

#include "network.h"
#include "options.h"

/* Everything to release at the end, in any order. */
typedef struct session {
  options options;
  pdrt_device *device;
  pdrt_scope *scope;
  pdrt_program *training, *test;
  pdrt_profiler *profiler; /* with --profile */
  pdrt_generator generator;
  dataset train_set, test_set;
  pdrt_vector *order; /* of the examples in use */
  int32_t *shuffled;
  bool is_quiet; /* shows no progress */
} session;

typedef struct result {
  uint64_t steps;
  double seconds, seconds_per_epoch, accuracy;
  size_t peak_bytes;
  pdrt_program_memory working;
  uint64_t hash;
} result;

/* Opens the device, loads the data and makes the weights. `training` is left for the caller to
 * record. The session is zero but for its options, and is to be closed even if this fails. */
pdrt_status session_open(session *self);
void session_close(session *self);

/* Puts `count` entries of the order in the scope, as `ids`. */
pdrt_status session_use_batch(session *self, size_t start, size_t count);

/* Trains on `count` examples of the order, from `start` on. `step` counts from 1. */
typedef pdrt_status step_function(session *self, size_t start, size_t count, uint64_t step);

/* Takes all the steps, then tests the network. */
pdrt_status session_run(session *self, step_function *take_step, result *outcome);

#endif

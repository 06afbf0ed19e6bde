#include "session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TEST_BATCH = 1000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static pdrt_status use_dataset(session *self, const dataset *data) {
  PDRT_TRY(pdrt_scope_set_vector(self->scope, "images", data->images));
  PDRT_TRY(pdrt_scope_set_vector(self->scope, "labels", data->labels));
  return pdrt_vector_resize_or_create(self->device, PDRT_I32, pdrt_shape_1d(data->count),
                                      &self->order);
}

/* The last batch may be short. */
static size_t batch_at(const session *self, size_t start, size_t batch) {
  size_t left = pdrt_vector_size(self->order) - start;
  return batch < left ? batch : left;
}

/* A slice shares its parent's memory, so choosing a batch copies nothing. */
pdrt_status session_use_batch(session *self, size_t start, size_t count) {
  pdrt_vector *ids;
  PDRT_TRY(pdrt_vector_slice(self->order, start, count, &ids));
  pdrt_status status = pdrt_scope_set_vector(self->scope, "ids", ids);
  pdrt_vector_release(ids);
  return status;
}

/* Reading waits for the work that the value depends on. */
static pdrt_status read_output(session *self, const char *name, pdrt_scalar *out_value) {
  pdrt_vector *vector;
  PDRT_TRY(pdrt_scope_find_vector(self->scope, name, &vector));
  pdrt_status status = pdrt_vector_get(vector, 0, out_value);
  pdrt_vector_release(vector);
  return status;
}

/* Fisher and Yates, with the order's own memory lent to the random numbers first. */
static pdrt_status shuffle(session *self) {
  size_t count = self->train_set.count;
  int32_t *order = self->shuffled;
  PDRT_TRY(pdrt_vector_random(self->order, &self->generator, pdrt_integers(INT32_MAX), NULL));
  PDRT_TRY(pdrt_vector_read(self->order, order, count * sizeof *order));
  for (size_t i = 0; i < count; i++) {
    size_t other = (size_t)order[i] % (i + 1);
    order[i] = order[other];
    order[other] = (int32_t)i;
  }
  return pdrt_vector_write(self->order, order, count * sizeof *order);
}

static pdrt_status show_progress(session *self, uint64_t step, uint64_t steps) {
  pdrt_scalar loss;
  PDRT_TRY(read_output(self, "loss", &loss));
  fprintf(stderr, "\rstep %" PRIu64 " of %" PRIu64 ", loss %.3f\033[K%s", step, steps, loss.real,
          step == steps ? "\n" : "");
  return PDRT_OK;
}

/* What a step on the scope's batch needs beyond the scope's vectors. */
static pdrt_status measure(session *self, pdrt_program_memory *working) {
  pdrt_binding t = pdrt_bind_scalar("t", pdrt_integer(1));
  working->struct_size = sizeof *working;
  return pdrt_program_measure(self->training, self->scope, &t, 1, working);
}

static pdrt_status train(session *self, step_function *take_step, result *outcome) {
  const options *chosen = &self->options;
  uint64_t per_epoch = (self->train_set.count + chosen->batch - 1) / chosen->batch;
  uint64_t steps = chosen->epochs == NO_LIMIT ? NO_LIMIT : chosen->epochs * per_epoch;
  if (chosen->steps < steps) steps = chosen->steps;
  bool shows_progress = !self->is_quiet && isatty(STDERR_FILENO);

  double start = now();
  double next_progress = start;
  for (uint64_t step = 1; step <= steps; step++) {
    size_t first = (step - 1) % per_epoch * chosen->batch;
    if (first == 0) PDRT_TRY(shuffle(self));
    PDRT_TRY(take_step(self, first, batch_at(self, first, chosen->batch), step));
    if (step == 1) PDRT_TRY(measure(self, &outcome->working));
    if (shows_progress && (step == steps || now() >= next_progress)) {
      PDRT_TRY(show_progress(self, step, steps));
      next_progress = now() + 0.05;
    }
  }
  PDRT_TRY(pdrt_device_wait(self->device));
  outcome->steps = steps;
  outcome->seconds = now() - start;
  outcome->seconds_per_epoch = outcome->seconds * (double)per_epoch / (double)steps;
  return PDRT_OK;
}

static pdrt_status test(session *self, result *outcome) {
  PDRT_TRY(use_dataset(self, &self->test_set));
  PDRT_TRY(pdrt_vector_sequence(self->order, NULL));
  int64_t total = 0;
  for (size_t start = 0; start < self->test_set.count; start += TEST_BATCH) {
    pdrt_scalar correct;
    PDRT_TRY(session_use_batch(self, start, batch_at(self, start, TEST_BATCH)));
    PDRT_TRY(pdrt_program_run(self->test, self->scope, NULL, 0, NULL));
    PDRT_TRY(read_output(self, "correct", &correct));
    total += correct.integer;
  }
  outcome->accuracy = (double)total / (double)self->test_set.count;
  return PDRT_OK;
}

pdrt_status session_open(session *self) {
  self->generator.seed = self->options.seed;
  PDRT_TRY(pdrt_device_open(NULL, NULL, &self->device));
  PDRT_TRY(dataset_load(self->device, self->options.data, "train", &self->train_set));
  PDRT_TRY(dataset_load(self->device, self->options.data, "t10k", &self->test_set));
  self->shuffled = calloc(self->train_set.count, sizeof *self->shuffled);
  if (!self->shuffled) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room to shuffle the examples");

  PDRT_TRY(pdrt_scope_create(pdrt_device_runtime(self->device), &self->scope));
  PDRT_TRY(network_initialise(self->device, &self->generator, self->scope));
  pdrt_program_options mode = {sizeof mode, self->options.memory};
  PDRT_TRY(pdrt_program_create(self->device, &mode, &self->training));
  PDRT_TRY(pdrt_program_create(self->device, &mode, &self->test));
  PDRT_TRY(network_record_test(self->test));
  if (self->options.profile) PDRT_TRY(pdrt_profiler_create(self->device, NULL, &self->profiler));
  return use_dataset(self, &self->train_set);
}

pdrt_status session_run(session *self, step_function *take_step, result *outcome) {
  if (self->profiler) PDRT_TRY(pdrt_profiler_start(self->profiler));
  PDRT_TRY(train(self, take_step, outcome));
  if (self->profiler) PDRT_TRY(pdrt_profiler_pause(self->profiler));
  pdrt_memory_statistics memory = {sizeof memory};
  PDRT_TRY(pdrt_allocator_statistics(self->device, PDRT_MEMORY_DEVICE, &memory));
  outcome->peak_bytes =
      memory.peak_live - dataset_bytes(&self->train_set) - dataset_bytes(&self->test_set);
  PDRT_TRY(test(self, outcome));
  return network_hash(self->scope, &outcome->hash);
}

void session_close(session *self) {
  free(self->shuffled);
  dataset_free(&self->train_set);
  dataset_free(&self->test_set);
  pdrt_vector_release(self->order);
  pdrt_program_release(self->training);
  pdrt_program_release(self->test);
  pdrt_profiler_release(self->profiler);
  pdrt_scope_release(self->scope);
  pdrt_device_release(self->device);
}

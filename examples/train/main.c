/* pdrt-train: the training loop and its report. The network is in network.c. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "network.h"
#include "options.h"

enum { TEST_BATCH = 1000 };

/* Everything to release at the end, in any order. */
typedef struct session {
  options options;
  pdrt_device *device;
  pdrt_scope *scope;
  pdrt_program *training, *test;
  pdrt_generator generator;
  dataset train_set, test_set;
  pdrt_vector *order; /* of the examples in use */
  int32_t *shuffled;
} session;

typedef struct result {
  uint64_t steps;
  double seconds, seconds_per_epoch, accuracy;
  size_t peak_bytes;
  pdrt_program_memory working;
  uint64_t hash;
} result;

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

/* A slice shares its parent's memory, so choosing a batch copies nothing. */
static pdrt_status use_batch(session *self, size_t start, size_t batch) {
  size_t left = pdrt_vector_size(self->order) - start;
  pdrt_vector *ids;
  PDRT_TRY(pdrt_vector_slice(self->order, start, batch < left ? batch : left, &ids));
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

static pdrt_status train(session *self, result *outcome) {
  const options *chosen = &self->options;
  uint64_t per_epoch = (self->train_set.count + chosen->batch - 1) / chosen->batch;
  uint64_t steps = chosen->epochs == NO_LIMIT ? NO_LIMIT : chosen->epochs * per_epoch;
  if (chosen->steps < steps) steps = chosen->steps;
  bool shows_progress = isatty(STDERR_FILENO);

  double start = now();
  double next_progress = start;
  for (uint64_t step = 1; step <= steps; step++) {
    size_t position = (step - 1) % per_epoch;
    if (position == 0) PDRT_TRY(shuffle(self));
    PDRT_TRY(use_batch(self, position * chosen->batch, chosen->batch));
    pdrt_binding t = pdrt_bind_scalar("t", pdrt_integer((int64_t)step));
    PDRT_TRY(pdrt_program_run(self->training, self->scope, &t, 1, NULL));
    if (step == 1)
      PDRT_TRY(pdrt_program_measure(self->training, self->scope, &t, 1, &outcome->working));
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
    PDRT_TRY(use_batch(self, start, TEST_BATCH));
    PDRT_TRY(pdrt_program_run(self->test, self->scope, NULL, 0, NULL));
    PDRT_TRY(read_output(self, "correct", &correct));
    total += correct.integer;
  }
  outcome->accuracy = (double)total / (double)self->test_set.count;
  return PDRT_OK;
}

static pdrt_status prepare(session *self) {
  PDRT_TRY(pdrt_device_open(NULL, NULL, &self->device));
  PDRT_TRY(dataset_load(self->device, self->options.data, "train", &self->train_set));
  PDRT_TRY(dataset_load(self->device, self->options.data, "t10k", &self->test_set));
  self->shuffled = calloc(self->train_set.count, sizeof *self->shuffled);
  if (!self->shuffled) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room to shuffle the examples");

  PDRT_TRY(pdrt_scope_create(pdrt_device_runtime(self->device), &self->scope));
  PDRT_TRY(network_initialise(self->device, &self->generator, self->scope));
  pdrt_program_options mode = {sizeof mode, self->options.memory};
  PDRT_TRY(pdrt_program_create(self->device, &mode, &self->training));
  PDRT_TRY(network_record_training(self->training));
  PDRT_TRY(pdrt_program_create(self->device, &mode, &self->test));
  PDRT_TRY(network_record_test(self->test));
  return use_dataset(self, &self->train_set);
}

static pdrt_status run(session *self, result *outcome) {
  PDRT_TRY(prepare(self));
  PDRT_TRY(train(self, outcome));
  pdrt_memory_statistics memory = {sizeof memory};
  PDRT_TRY(pdrt_allocator_statistics(self->device, PDRT_MEMORY_DEVICE, &memory));
  outcome->peak_bytes =
      memory.peak_live - dataset_bytes(&self->train_set) - dataset_bytes(&self->test_set);
  PDRT_TRY(test(self, outcome));
  return network_hash(self->scope, &outcome->hash);
}

/* A backend's name has only letters, digits and a few signs, so it needs no escapes. */
static void print_json(const session *self, const result *outcome) {
  const pdrt_program_memory *working = &outcome->working;
  printf(
      "{\"backend\": \"%s\", \"accuracy\": %.4f, \"seconds_per_epoch\": %.6f, \"peak_bytes\": %zu, "
      "\"weights_hash\": \"%016" PRIx64 "\", \"steps\": %" PRIu64
      ", \"memory\": \"%s\", "
      "\"working_bytes\": {\"plan\": %zu, \"collect\": %zu, \"keep\": %zu}}\n",
      pdrt_device_backend(self->device), outcome->accuracy, outcome->seconds_per_epoch,
      outcome->peak_bytes, outcome->hash, outcome->steps, memory_mode_names[self->options.memory],
      working->plan_bytes, working->collect_bytes, working->keep_bytes);
}

static void print_text(const session *self, const result *outcome) {
  const double mebibyte = 1 << 20;
  const pdrt_device_info *device = pdrt_device_describe(self->device);
  const pdrt_program_memory *working = &outcome->working;
  printf("backend         %s (%s, %s)\n", pdrt_device_backend(self->device), device->name,
         device->architecture);
  printf("test accuracy   %.2f%%\n", 100 * outcome->accuracy);
  printf("time            %.3f s for %" PRIu64 " steps, %.3f s an epoch\n", outcome->seconds,
         outcome->steps, outcome->seconds_per_epoch);
  printf("peak memory     %.2f MiB without the data set, in %s mode\n",
         (double)outcome->peak_bytes / mebibyte, memory_mode_names[self->options.memory]);
  printf("working memory  plan %.2f MiB, collect %.2f MiB, keep %.2f MiB\n",
         (double)working->plan_bytes / mebibyte, (double)working->collect_bytes / mebibyte,
         (double)working->keep_bytes / mebibyte);
  printf("weights hash    %016" PRIx64 "\n", outcome->hash);
}

/* 2 for bad input, and 1 where the machine cannot do the job. */
static int exit_status(pdrt_status status) {
  if (status == PDRT_OK) return 0;
  bool is_bad_input =
      status == PDRT_IO_ERROR || status == PDRT_INVALID_ARGUMENT || status == PDRT_SYNTAX_ERROR;
  return is_bad_input ? 2 : 1;
}

int main(int argc, char **argv) {
  session self = {options_parse(argc, argv)};
  self.generator.seed = self.options.seed;
  result outcome = {.working.struct_size = sizeof outcome.working};
  pdrt_status status = run(&self, &outcome);
  if (status == PDRT_OK) (self.options.json ? print_json : print_text)(&self, &outcome);
  if (status == PDRT_OK && fflush(stdout) != 0)
    status = pdrt_fail(PDRT_IO_ERROR, "cannot write the result");
  if (status != PDRT_OK) fprintf(stderr, "pdrt-train: %s\n", pdrt_last_error());

  free(self.shuffled);
  dataset_free(&self.train_set);
  dataset_free(&self.test_set);
  pdrt_vector_release(self.order);
  pdrt_program_release(self.training);
  pdrt_program_release(self.test);
  pdrt_scope_release(self.scope);
  pdrt_device_release(self.device);
  return exit_status(status);
}

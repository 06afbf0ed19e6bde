/* Drives the public API at random, against the model in world.h. docs/testing.md lists the
 * variables that change a run. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "lazy/control.h"
#include "model/steps.h"
#include "support/counting_allocator.h"

enum {
  STEPS_PER_LAP = 4000,
  USUAL_LAPS = 6,
  LAPS_TO_FILL_CACHES = 30,
  PATIENCE_MILLISECONDS = 10000
};

typedef struct step {
  const char *name;
  size_t weight;
  pdrt_status (*run)(worker *self);
} step;

#define STEP(name, weight) {#name, weight, step_##name},
static const step steps[] = {STEPS(STEP)};
#undef STEP

static counting_allocator allocations;
static const lazy_control *lazy;
static uint64_t seed, thread_count, seconds, total_steps, total_refusals;
static const char *backend;
static _Thread_local const char *step_name = "no step";

void model_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "MODEL_BACKEND=%s MODEL_SEED=%" PRIu64 ", in %s: ", backend, seed, step_name);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, "\n%s\n", lazy->counts().first_breach);
  va_end(arguments);
  abort();
}

static const step *choose_step(worker *self) {
  size_t total = 0;
  for (size_t i = 0; i < COUNT_OF(steps); i++) total += steps[i].weight;
  const step *chosen = steps;
  for (size_t left = below(self, total); left >= chosen->weight; chosen++) left -= chosen->weight;
  return chosen;
}

static void *work(void *user) {
  worker *self = user;
  while (self->steps--) {
    const step *chosen = choose_step(self);
    step_name = chosen->name;
    step_begin(self);
    pdrt_status status = chosen->run(self);
    require(status == PDRT_OK || (status == PDRT_OUT_OF_MEMORY && self->world->has_limits));
    self->refusals += status != PDRT_OK;
    step_end(self);
  }
  leave_all_scopes(self);
  pdrt_vector_array_release(self->hoard);
  return NULL;
}

/* The threads leave their work queued. */
static void run_lap(model_world *world, size_t threads, size_t step_count, uint64_t *random) {
  worker workers[MOST_THREADS];
  pthread_t ids[MOST_THREADS];
  world->has_limits = test_random_below(random, 3) == 0;
  for (size_t i = 0; i < threads; i++) {
    workers[i] = (worker){world, test_random(random), step_count / threads};
    total_steps += workers[i].steps;
    require(pthread_create(&ids[i], NULL, work, &workers[i]) == 0);
  }
  for (size_t i = 0; i < threads; i++) {
    pthread_join(ids[i], NULL);
    total_refusals += workers[i].refusals;
  }
  for (size_t i = 0; i < world->device_count; i++) {
    require_ok(pdrt_allocator_set_limit(world->devices[i], SIZE_MAX));
  }
}

/* Lets time pass: the device works, and the runtime's thread runs deleters and callbacks. */
static void pass_time(void) {
  lazy->run_queued();
  usleep(1000);
}

#define require_soon(condition)                                                     \
  do {                                                                              \
    for (int i_ = 0; i_ < PATIENCE_MILLISECONDS && !(condition); i_++) pass_time(); \
    require(condition);                                                             \
  } while (0)

static void close_world(model_world *world, uint64_t *random) {
  world_close(world, random);
  require_soon(!promises_open());
  require_soon(!allocations.live);
  lazy_counts counts = lazy->counts();
  require(!counts.breaches && !counts.live.devices && !counts.live.allocations);
}

/* Half have one thread, so that the seed alone decides their steps. */
static void short_lives_match_the_model_and_leave_nothing(void **state) {
  backend = *state;
  uint64_t random = seed;
  for (size_t life = 0; life < USUAL_LAPS; life++) {
    model_world world;
    world_open(&world, backend, &random);
    run_lap(&world, life % 2 ? thread_count : 1, test_random_below(&random, STEPS_PER_LAP),
            &random);
    close_world(&world, &random);
  }
}

static size_t live_bytes(const model_world *world) {
  size_t bytes = 0;
  for (size_t i = 0; i < 2 * world->device_count; i++) {
    pdrt_memory_statistics now = {sizeof now};
    require_ok(pdrt_allocator_statistics(world->devices[i / 2], (pdrt_memory_kind)(i % 2), &now));
    bytes += now.live;
  }
  return bytes;
}

static size_t resident_kilobytes(void) {
  char line[128];
  FILE *file = fopen("/proc/self/statm", "r");
  require(file && fgets(line, sizeof line, file));
  fclose(file);
  return strtoul(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) / 1024;
}

static uint64_t processor_seconds(void) {
  return (uint64_t)(clock() / CLOCKS_PER_SEC);
}

/* After each lap, only the runtime's caches may hold memory. Once full, they must not grow. */
static void a_long_life_matches_the_model_and_keeps_only_caches(void **state) {
  backend = *state;
  uint64_t random = ~seed, start = processor_seconds(), shown = 0;
  size_t early_bytes = 0;
  model_world world;
  world_open(&world, backend, &random);
  for (size_t lap = 1, elapsed = 0; lap <= USUAL_LAPS || elapsed < seconds; lap++) {
    run_lap(&world, thread_count, STEPS_PER_LAP, &random);
    world_empty(&world, &random);
    require_soon(!promises_open() && !live_bytes(&world));

    size_t bytes = allocations.live_bytes;
    if (lap <= LAPS_TO_FILL_CACHES && bytes > early_bytes) early_bytes = bytes;
    if (2 * bytes > 3 * early_bytes) {
      model_fail("%zu host bytes have become %zu", early_bytes, bytes);
    }
    elapsed = processor_seconds() - start;
    if (!seconds || elapsed < shown + (seconds + 19) / 20) continue;
    shown = elapsed;
    printf("%5zu s, %9" PRIu64 " steps: %zu host blocks, %zu kB of them, %zu kB resident\n",
           elapsed, total_steps, (size_t)allocations.live, bytes / 1024, resident_kilobytes());
    fflush(stdout);
  }
  close_world(&world, &random);
}

static uint64_t number_from(const char *variable, uint64_t usual) {
  const char *text = getenv(variable);
  return text ? strtoull(text, NULL, 0) : usual;
}

int main(void) {
  seed = number_from("MODEL_SEED", 1);
  seconds = number_from("MODEL_SECONDS", 0);
  thread_count = number_from("MODEL_THREADS", 4);
  char *chosen = getenv("MODEL_BACKEND");
  lazy = lazy_control_load();
  if (!lazy || !thread_count || thread_count > MOST_THREADS) {
    fprintf(stderr, "this needs the lazy plugin, and 1 to %d threads\n", MOST_THREADS);
    return 2;
  }
  assert_ok(counting_allocator_install(&allocations));
  int failures = 0;
  char *usual[] = {"lazy", "lazy_segments", "cpu", NULL}, *one[] = {chosen, NULL};
  for (char **name = chosen ? one : usual; *name; name++) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(short_lives_match_the_model_and_leave_nothing, *name),
        cmocka_unit_test_prestate(a_long_life_matches_the_model_and_keeps_only_caches, *name)};
    failures += cmocka_run_group_tests_name(*name, tests, NULL, NULL);
  }
  printf("%" PRIu64 " steps, %" PRIu64 " refused at a limit; %" PRIu64 " elements compared\n",
         total_steps, total_refusals, elements_checked());
  return failures;
}

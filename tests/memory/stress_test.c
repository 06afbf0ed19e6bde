/* Threads share streams, collectors and one allocator. Every block is filled, and checked just
 * before it is let go. */
#include <pthread.h>
#include <stdio.h>

#include "memory/fixture.h"

enum { THREADS = 4, SHARED_STREAMS = 3, COLLECTORS = 3, SLOTS = 6, STEPS = 1000 };

static pdrt_stream *shared_streams[SHARED_STREAMS];
static pdrt_collector *collectors[COLLECTORS];

typedef struct conditions {
  uint64_t seed;
  size_t limit;
  unsigned size_bits; /* no request is above 2 to this power */
  bool may_run_out;
} conditions;

static conditions chosen;

typedef struct worker {
  pthread_t thread;
  uint64_t seed;
  pdrt_stream *own_stream;
  pdrt_buffer *buffers[SLOTS];
  uint16_t tags[SLOTS];
  char failure[2100];
} worker;

static uint64_t draw(worker *self, uint64_t bound) {
  return test_random_below(&self->seed, bound);
}

static pdrt_stream *any_stream(worker *self) {
  size_t index = draw(self, SHARED_STREAMS + 1);
  return index < SHARED_STREAMS ? shared_streams[index] : self->own_stream;
}

static size_t any_size(worker *self) {
  return 1 + draw(self, (size_t)1 << (chosen.size_bits - draw(self, 12)));
}

static pdrt_status excuse(pdrt_status status) {
  return status == PDRT_OUT_OF_MEMORY && chosen.may_run_out ? PDRT_OK : status;
}

static pdrt_status check_accounts(pdrt_memory_kind kind) {
  pdrt_memory_statistics now = {sizeof now};
  PDRT_TRY(pdrt_allocator_statistics(device, kind, &now));
  bool adds_up = now.live + now.pending + now.cached + now.padding == now.reserved;
  if (adds_up && now.peak_reserved <= now.limit && now.largest_hole <= now.cached) return PDRT_OK;
  return pdrt_fail(PDRT_INTERNAL_ERROR, "%zu + %zu + %zu + %zu against %zu, hole %zu", now.live,
                   now.pending, now.cached, now.padding, now.reserved, now.largest_hole);
}

static pdrt_status let_go(worker *self, size_t slot) {
  pdrt_buffer *buffer = self->buffers[slot];
  if (!buffer) return PDRT_OK;
  self->buffers[slot] = NULL;
  PDRT_TRY(queue_check(any_stream(self), buffer, self->tags[slot]));
  size_t way = draw(self, 2 * COLLECTORS);
  if (way < COLLECTORS) return pdrt_collector_add_buffers(collectors[way], &buffer, 1, NULL, NULL);
  pdrt_buffer_release(buffer);
  return PDRT_OK;
}

static pdrt_status refill(worker *self, size_t slot) {
  pdrt_buffer_options options = {sizeof options,
                                 draw(self, 8) ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED,
                                 any_stream(self), "stress"};
  PDRT_TRY(pdrt_buffer_create(device, any_size(self), &options, &self->buffers[slot]));
  self->tags[slot] = (uint16_t)draw(self, UINT16_MAX);
  return queue_fill(draw(self, 2) ? options.stream : any_stream(self), self->buffers[slot],
                    self->tags[slot]);
}

static pdrt_status replace_own_stream(worker *self) {
  pdrt_stream_release(self->own_stream);
  self->own_stream = NULL;
  return pdrt_stream_create(device, &self->own_stream);
}

static pdrt_status allocate_and_free_by_address(worker *self) {
  pdrt_buffer_options options = {sizeof options, .stream = any_stream(self)};
  void *address;
  PDRT_TRY(pdrt_allocator_allocate(device, any_size(self), &options, &address));
  return pdrt_allocator_free(device, address, any_stream(self));
}

static pdrt_status disturb(worker *self) {
  pdrt_collector *collector = collectors[draw(self, COLLECTORS)];
  uint64_t way = draw(self, 200);
  if (way < 1) return pdrt_allocator_trim(device);
  if (way < 2) return pdrt_collector_reset(collector);
  if (way < 4) return pdrt_collector_wait(collector);
  if (way < 6) return pdrt_collector_flush(collector);
  if (way < 9) return replace_own_stream(self);
  if (way < 17) return pdrt_stream_wait(any_stream(self));
  if (way < 40) return excuse(allocate_and_free_by_address(self));
  if (way < 60) return check_accounts(way % 4 ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED);
  return PDRT_OK;
}

static pdrt_status run_steps(worker *self) {
  PDRT_TRY(replace_own_stream(self));
  for (int step = 0; step < STEPS; step++) {
    size_t slot = draw(self, SLOTS);
    PDRT_TRY(let_go(self, slot));
    PDRT_TRY(excuse(refill(self, slot)));
    PDRT_TRY(disturb(self));
  }
  for (size_t slot = 0; slot < SLOTS; slot++) PDRT_TRY(let_go(self, slot));
  return PDRT_OK;
}

static void *work(void *argument) {
  worker *self = argument;
  if (run_steps(self) != PDRT_OK) {
    snprintf(self->failure, sizeof self->failure, "failed: %s", pdrt_last_error());
  }
  pdrt_stream_release(self->own_stream);
  return NULL;
}

static void stress(conditions given) {
  chosen = given;
  assert_ok(pdrt_allocator_set_limit(device, chosen.limit));
  shared_streams[0] = stream_a;
  shared_streams[1] = stream_b;
  shared_streams[2] = pdrt_device_stream(device);
  collectors[0] = new_collector(PDRT_COLLECTOR_IMMEDIATE, 16 * MIB);
  collectors[1] = new_collector(PDRT_COLLECTOR_STREAM, 100 * KIB);
  collectors[2] = new_collector(PDRT_COLLECTOR_SIDE_STREAM, MIB);
  worker workers[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    workers[i] = (worker){.seed = chosen.seed + 1000 * i};
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (size_t i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
  for (size_t i = 0; i < COLLECTORS; i++) pdrt_collector_release(collectors[i]);
  for (size_t i = 0; i < THREADS; i++) assert_string_equal(workers[i].failure, "");
  assert_ok(pdrt_allocator_trim(device));
  assert_int_equal(statistics().reserved + statistics_of(PDRT_MEMORY_PINNED).reserved, 0);
}

static void contents_and_accounts_hold_without_a_limit(void **state) {
  (void)state;
  stress((conditions){1, SIZE_MAX, 19});
}

/* What the threads hold fits however it is scattered, but not with what collectors and streams do.
 */
static void no_allocation_fails_while_enough_can_be_reclaimed(void **state) {
  (void)state;
  stress((conditions){2, 4 * MIB, 16});
}

static void contents_and_accounts_hold_while_memory_runs_out(void **state) {
  (void)state;
  stress((conditions){3, 8 * MIB, 22, .may_run_out = true});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(contents_and_accounts_hold_without_a_limit),
      device_test(no_allocation_fails_while_enough_can_be_reclaimed),
      device_test(contents_and_accounts_hold_while_memory_runs_out),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

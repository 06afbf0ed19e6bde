#include <pthread.h>
#include <string.h>

#include "counter.h"
#include "rule.h"

#define WORKERS 4
#define ROUNDS 25
#define MESSAGE_BYTES 1000

typedef struct worker {
  check_probe probe;
  void (*work)(struct worker *self);
  pthread_barrier_t *start;
  pdrt_backend_stream *shared_stream; /* NULL where each worker makes its own */
  const check_counter *shared_counter;
  atomic_int callbacks;
} worker;

static void *run_worker(void *user) {
  worker *self = user;
  pthread_barrier_wait(self->start);
  self->work(self);
  probe_release_all(&self->probe);
  return NULL;
}

static void run_workers(check_probe *probe, worker model) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, WORKERS);
  worker *workers = probe_allocate(probe, PDRT_MEMORY_HOST, WORKERS * sizeof *workers);
  pthread_t threads[WORKERS];
  for (int i = 0; i < WORKERS; i++) {
    workers[i] = model;
    workers[i].probe = probe_borrow(probe);
    workers[i].start = &start;
    int error = pthread_create(&threads[i], NULL, run_worker, &workers[i]);
    REQUIRE(!error, "the check itself could not start a thread: %s", strerror(error));
  }
  for (int i = 0; i < WORKERS; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&start);
}

static void count_callback(void *user, pdrt_status status) {
  worker *self = user;
  if (status == PDRT_OK) self->callbacks++;
}

static void exchange_messages(worker *self) {
  check_probe *probe = &self->probe;
  for (int round = 1; round <= ROUNDS; round++) {
    pdrt_backend_stream *stream =
        self->shared_stream ? self->shared_stream : probe_stream(probe, 0);
    pdrt_backend_event *event = probe_event(probe, 0);
    uint8_t *sent = probe_allocate(probe, PDRT_MEMORY_PINNED, 2 * (size_t)MESSAGE_BYTES);
    uint8_t *received = sent + MESSAGE_BYTES;
    void *on_device = probe_allocate(probe, PDRT_MEMORY_DEVICE, MESSAGE_BYTES);
    random_fill(&probe->random, sent, MESSAGE_BYTES);

    MUST(probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, on_device, sent, MESSAGE_BYTES);
    MUST(probe, stream_callback, stream, count_callback, self);
    MUST(probe, copy, stream, PDRT_COPY_DEVICE_TO_HOST, received, on_device, MESSAGE_BYTES);
    MUST(probe, event_record, event, stream);
    MUST(probe, event_wait, event);
    expect_bytes("one thread's copies", received, sent, MESSAGE_BYTES);
    MUST(probe, stream_wait, stream);
    REQUIRE(self->callbacks == round, "%d of one thread's %d callbacks ran", self->callbacks,
            round);
    probe_release_all(probe);
  }
}

static void threads_use_their_own_streams(check_probe *probe) {
  run_workers(probe, (worker){.work = exchange_messages});
}

static void threads_share_a_stream(check_probe *probe) {
  run_workers(probe, (worker){.work = exchange_messages, .shared_stream = probe_stream(probe, 0)});
}

static void count_alone(worker *self) {
  check_probe *probe = &self->probe;
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  check_counter own = counter_make(probe, stream, counter_compile(probe));
  check_counter borrowing = counter_make(probe, stream, self->shared_counter->kernel);
  uint64_t step = random_next(&probe->random);
  for (int round = 0; round < ROUNDS; round++) {
    expect_status("kernel_launch", counter_add(probe, stream, &own, 1), PDRT_OK);
    expect_status("kernel_launch", counter_add(probe, stream, &borrowing, step), PDRT_OK);
  }
  counter_expect(probe, stream, &own, ROUNDS, "a kernel compiled while others were");
  counter_expect(probe, stream, &borrowing, ROUNDS * step, "a kernel in flight on several streams");
}

static void count_together(worker *self) {
  for (int round = 0; round < ROUNDS; round++) {
    pdrt_status status = counter_add(&self->probe, self->shared_stream, self->shared_counter, 1);
    expect_status("kernel_launch", status, PDRT_OK);
  }
}

static void threads_share_a_kernel(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  check_counter counter = counter_make(probe, stream, counter_compile(probe));
  run_workers(probe, (worker){.work = count_alone, .shared_counter = &counter});
  run_workers(
      probe, (worker){.work = count_together, .shared_stream = stream, .shared_counter = &counter});
  counter_expect(probe, stream, &counter, (uint64_t)WORKERS * ROUNDS,
                 "launches on one stream from several threads");
}

const check_rule concurrency_rules[] = {
    {"concurrent.streams", "Threads make, use and release their own objects at once",
     threads_use_their_own_streams},
    {"concurrent.one_stream", "Threads queue on one stream and wait for it at once",
     threads_share_a_stream},
    {"concurrent.kernels", "Threads compile at once, and launch one kernel at once",
     threads_share_a_kernel, NEEDS_KERNELS},
    {NULL},
};

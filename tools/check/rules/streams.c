#include "relay.h"
#include "rule.h"

static void wait_covers_work(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  MUST(probe, stream_wait, stream);
  for (int round = 0; round < 2; round++) {
    expect_usable(probe, stream, "stream_wait returned before the copies had finished");
  }
}

/* Bytes hop from cell to cell, so they reach the last one only if no hop is early. */
static void work_runs_in_order(check_probe *probe) {
  const size_t hops = 200;
  const size_t cell = RELAY_BYTES / (hops + 1);
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  relay_send(&relay, stream);
  for (size_t hop = 0; hop < hops; hop++) {
    uint8_t *from = relay.on_device + hop * cell;
    MUST(probe, copy, stream, PDRT_COPY_DEVICE_TO_DEVICE, from + cell, from, cell);
  }
  relay_receive(&relay, stream);
  MUST(probe, stream_wait, stream);
  expect_bytes("a copy overtook the one before it", relay.received + hops * cell, relay.sent, cell);
}

static void every_direction_keeps_order(check_probe *probe) {
  check_relay first = relay_make(probe);
  check_relay second = relay_make(probe);
  uint8_t *unpinned = probe_allocate(probe, PDRT_MEMORY_HOST, RELAY_BYTES);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  relay_round_trip(&first, stream);
  MUST(probe, copy, stream, PDRT_COPY_HOST_TO_HOST, second.sent, first.received, RELAY_BYTES);
  relay_send(&second, stream);
  MUST(probe, copy, stream, PDRT_COPY_DEVICE_TO_HOST, unpinned, second.on_device, RELAY_BYTES);
  MUST(probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, first.on_device, unpinned, RELAY_BYTES);
  relay_receive(&first, stream);
  MUST(probe, stream_wait, stream);
  relay_expect(&first, "a copy read the host's memory before an earlier copy had written it");
}

static void inline_work_has_finished(check_probe *probe) {
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *stream = probe_stream(probe, PDRT_BACKEND_STREAM_INLINE);
  MUST(probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, relay.on_device, relay.sent, RELAY_BYTES);
  relay_receive(&relay, stream);
  relay_expect(&relay, "a copy on an inline stream had not finished when the call returned");
}

typedef struct witness {
  const check_relay *relay;
  atomic_int calls;
  atomic_int status;
  atomic_bool saw_bytes;
} witness;

static void look(void *user, pdrt_status status) {
  witness *seen = user;
  seen->saw_bytes = seen->relay && relay_arrived(seen->relay);
  seen->status = status;
  seen->calls++;
}

static void expect_one_call(witness *seen, const char *where) {
  REQUIRE(seen->calls == 1, "a callback %s ran %d times", where, seen->calls);
  REQUIRE(seen->status == PDRT_OK, "a callback %s was given %s", where,
          pdrt_status_name(seen->status));
}

static void callback_runs_once(check_probe *probe) {
  witness on_idle = {0};
  witness after_work = {0};
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  MUST(probe, stream_callback, stream, look, &on_idle);
  relay_round_trip(&relay, stream);
  MUST(probe, stream_callback, stream, look, &after_work);
  MUST(probe, stream_wait, stream);
  probe_release_all(probe);
  expect_one_call(&on_idle, "on an idle stream");
  expect_one_call(&after_work, "behind other work");
}

static void callback_follows_work(check_probe *probe) {
  check_relay relay = relay_make(probe);
  witness seen = {.relay = &relay};
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  relay_round_trip(&relay, stream);
  MUST(probe, stream_callback, stream, look, &seen);
  MUST(probe, stream_wait, stream);
  REQUIRE(seen.calls, "the callback had not run when stream_wait returned");
  REQUIRE(seen.saw_bytes, "the callback ran before the copies queued ahead of it had finished");
}

typedef struct ticket {
  atomic_int *finished;
  int number;
} ticket;

static void take_turn(void *user, pdrt_status status) {
  (void)status;
  ticket *mine = user;
  if (mine->number == 0) sleep_seconds(DELAY_SECONDS);
  int before = atomic_fetch_add(mine->finished, 1);
  REQUIRE(before == mine->number, "callback %d finished after %d others", mine->number, before);
}

static void run_tickets(check_probe *probe, int count) {
  atomic_int finished = 0;
  ticket *tickets = probe_allocate(probe, PDRT_MEMORY_HOST, count * sizeof *tickets);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  for (int i = 0; i < count; i++) {
    tickets[i] = (ticket){&finished, i};
    MUST(probe, stream_callback, stream, take_turn, &tickets[i]);
  }
  MUST(probe, stream_wait, stream);
  int done = finished;
  REQUIRE(done == count, "stream_wait returned when %d of %d callbacks had finished", done, count);
  probe_release_all(probe);
}

static void callbacks_keep_order(check_probe *probe) {
  run_tickets(probe, 100);
}

static void wait_covers_callbacks(check_probe *probe) {
  run_tickets(probe, 1);
}

const check_rule stream_rules[] = {
    {"stream.wait", "A wait returns once the stream's work has finished", wait_covers_work},
    {"stream.order", "Work on a stream runs in order", work_runs_in_order},
    {"stream.order_on_host", "Copies read and write the host's memory in stream order",
     every_direction_keeps_order},
    {"stream.inline", "Work on an inline stream has finished when the call returns",
     inline_work_has_finished, NEEDS_INLINE_STREAMS},
    {"callback.once", "A callback runs exactly once, with PDRT_OK", callback_runs_once},
    {"callback.after_work", "A callback runs after the work queued before it",
     callback_follows_work},
    {"callback.wait", "A wait returns once the stream's callbacks have returned",
     wait_covers_callbacks},
    {"callback.order", "Callbacks on a stream run one after another", callbacks_keep_order},
    {NULL},
};

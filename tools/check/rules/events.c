#include <pthread.h>

#include "relay.h"
#include "rule.h"

#define POLL_SECONDS 0.0001

/* What most of these rules start from. */
typedef struct scene {
  check_relay relay;
  pdrt_backend_stream *stream;
  pdrt_backend_event *event;
} scene;

static scene scene_make(check_probe *probe) {
  scene made = {.relay = relay_make(probe)};
  made.stream = probe_stream(probe, 0);
  made.event = probe_event(probe, 0);
  return made;
}

static bool query(check_probe *probe, pdrt_backend_event *event) {
  bool complete = false;
  MUST(probe, event_query, event, &complete);
  return complete;
}

static void wait_covers_work(check_probe *probe) {
  scene at = scene_make(probe);
  relay_round_trip(&at.relay, at.stream);
  MUST(probe, event_record, at.event, at.stream);
  MUST(probe, event_wait, at.event);
  relay_expect(&at.relay, "event_wait returned before the copies had finished");
  REQUIRE(query(probe, at.event), "event_query reports work pending after event_wait");
}

static void query_comes_true(check_probe *probe) {
  scene at = scene_make(probe);
  relay_round_trip(&at.relay, at.stream);
  MUST(probe, event_record, at.event, at.stream);
  double deadline = seconds_now() + probe->patience;
  while (!query(probe, at.event)) {
    REQUIRE(seconds_now() < deadline, "event_query still reports work pending after %g s",
            probe->patience);
    sleep_seconds(POLL_SECONDS);
  }
  relay_expect(&at.relay, "event_query reported completion before the copies had finished");
}

static void recording_again_covers_more(check_probe *probe) {
  scene at = scene_make(probe);
  MUST(probe, event_record, at.event, probe_stream(probe, 0));
  MUST(probe, event_wait, at.event);
  relay_round_trip(&at.relay, at.stream);
  MUST(probe, event_record, at.event, at.stream);
  MUST(probe, event_wait, at.event);
  relay_expect(&at.relay, "the event still covered its first recording");
}

/* The order must also pass through a stream that has no work of its own. */
static void stream_waits_for_event(check_probe *probe) {
  for (int streams = 1; streams <= 2; streams++) {
    scene at = scene_make(probe);
    relay_send(&at.relay, at.stream);
    pdrt_backend_stream *latest = at.stream;
    for (int i = 0; i < streams; i++) {
      pdrt_backend_event *event = probe_event(probe, 0);
      MUST(probe, event_record, event, latest);
      latest = probe_stream(probe, 0);
      MUST(probe, stream_wait_event, latest, event);
    }
    relay_receive(&at.relay, latest);
    MUST(probe, stream_wait, latest);
    relay_expect(&at.relay, "a copy ran before the event that its stream waited for");
  }
}

/* If a wait looked at the event later than it was queued, the first of these recordings would let
 * the copy back run early, and the second would make the waiter wait for itself. */
static void waiter_keeps_its_recording(check_probe *probe) {
  for (int on_waiter = 0; on_waiter < 2; on_waiter++) {
    scene at = scene_make(probe);
    pdrt_backend_stream *waiter = probe_stream(probe, 0);
    pdrt_backend_stream *again = on_waiter ? waiter : probe_stream(probe, 0);
    relay_send(&at.relay, at.stream);
    MUST(probe, event_record, at.event, at.stream);
    MUST(probe, stream_wait_event, waiter, at.event);
    MUST(probe, event_record, at.event, again);
    relay_receive(&at.relay, waiter);
    MUST(probe, stream_wait, waiter);
    relay_expect(&at.relay, "recording the event again undid an earlier stream_wait_event");
  }
}

static void pending_event_is_destroyed(check_probe *probe) {
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *sender = probe_stream(probe, 0);
  pdrt_backend_stream *waiter = probe_stream(probe, 0);
  pdrt_backend_event *event = NULL;
  MUST(probe, event_create, 0, &event);
  relay_send(&relay, sender);
  MUST(probe, event_record, event, sender);
  MUST(probe, stream_wait_event, waiter, event);
  CALL(probe, event_destroy, event);
  relay_receive(&relay, waiter);
  MUST(probe, stream_wait, waiter);
  relay_expect(&relay, "destroying the event undid an earlier stream_wait_event");
}

static void event_outlives_stream(check_probe *probe) {
  pdrt_backend_event *event = probe_event(probe, 0);
  pdrt_backend_stream *stream = NULL;
  MUST(probe, stream_create, 0, &stream);
  delay_stream(probe, stream);
  MUST(probe, event_record, event, stream);
  MUST(probe, stream_wait, stream);
  CALL(probe, stream_destroy, stream);

  pdrt_backend_stream *successor = probe_stream(probe, 0);
  MUST(probe, event_wait, event);
  REQUIRE(query(probe, event), "the event is pending again now that its stream is gone");
  MUST(probe, stream_wait_event, successor, event);
  expect_usable(probe, successor, "a copy behind the event of a destroyed stream");
}

/* Holds up the backend's own thread until the caller is back from a call that must not block. */
typedef struct gate {
  pthread_t caller;
  double deadline;
  atomic_bool open;
  atomic_bool gave_up;
} gate;

static void wait_at_gate(void *user, pdrt_status status) {
  (void)status;
  gate *held = user;
  if (pthread_equal(pthread_self(), held->caller)) return;
  while (!held->open && seconds_now() < held->deadline) sleep_seconds(POLL_SECONDS);
  held->gave_up = !held->open;
}

static void expect_no_blocking(check_probe *probe, size_t entry) {
  scene at = scene_make(probe);
  pdrt_backend_stream *waiter = probe_stream(probe, 0);
  gate held = {.caller = pthread_self(), .deadline = seconds_now() + probe->patience};
  MUST(probe, stream_callback, at.stream, wait_at_gate, &held);
  MUST(probe, event_record, at.event, at.stream);
  bool blocked_earlier = held.gave_up;
  if (entry == ENTRY(event_query)) {
    query(probe, at.event);
  } else {
    MUST(probe, stream_wait_event, waiter, at.event);
  }
  REQUIRE(blocked_earlier || !held.gave_up, "%s blocked until the event's stream moved on",
          entry_name(entry));
  held.open = true;
  MUST(probe, stream_wait, at.stream);
}

static void query_does_not_block(check_probe *probe) {
  expect_no_blocking(probe, ENTRY(event_query));
}

static void stream_wait_does_not_block(check_probe *probe) {
  expect_no_blocking(probe, ENTRY(stream_wait_event));
}

/* The bounds are loose, since a device has its own clock. They catch the wrong unit. */
static void elapsed_time_is_in_milliseconds(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  pdrt_backend_event *start = probe_event(probe, PDRT_BACKEND_EVENT_TIMED);
  pdrt_backend_event *end = probe_event(probe, PDRT_BACKEND_EVENT_TIMED);
  double began = seconds_now();
  MUST(probe, event_record, start, stream);
  MUST(probe, event_wait, start);
  sleep_seconds(DELAY_SECONDS);
  MUST(probe, event_record, end, stream);
  MUST(probe, event_wait, end);
  double most = (seconds_now() - began) * 1e3;
  double least = DELAY_SECONDS * 1e3;

  double elapsed = -1;
  MUST(probe, event_elapsed, start, end, &elapsed);
  REQUIRE(elapsed >= least / 2 && elapsed <= most * 2,
          "event_elapsed gave %g ms for events that were %g to %.3g ms apart", elapsed, least,
          most);
}

const check_rule event_rules[] = {
    {"event.wait", "A wait returns once the work that the event covers has finished",
     wait_covers_work},
    {"event.query", "Queries alone come to report completion, and not early", query_comes_true},
    {"event.record_again", "An event covers its latest recording", recording_again_covers_more},
    {"event.stream_wait", "A stream's later work waits for the event", stream_waits_for_event},
    {"event.reuse", "A stream waits for what the event covered at the time of the call",
     waiter_keeps_its_recording},
    {"event.destroy_pending", "An event may be destroyed while a stream waits for it",
     pending_event_is_destroyed},
    {"event.outlives_stream", "An event stays valid after its stream is destroyed",
     event_outlives_stream},
    {"event.query_at_once", "A query does not block", query_does_not_block},
    {"event.stream_wait_at_once", "Making a stream wait does not block the host",
     stream_wait_does_not_block},
    {"event.elapsed", "Timed events give the milliseconds between them",
     elapsed_time_is_in_milliseconds, NEEDS_TIMING},
    {NULL},
};

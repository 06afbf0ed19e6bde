#include "relay.h"

#include <string.h>

check_relay relay_make(check_probe *probe) {
  check_relay relay = {.probe = probe};
  relay.sent = probe_allocate(probe, PDRT_MEMORY_PINNED, RELAY_BYTES);
  relay.on_device = probe_allocate(probe, PDRT_MEMORY_DEVICE, RELAY_BYTES);
  relay.received = probe_allocate(probe, PDRT_MEMORY_PINNED, RELAY_BYTES);
  random_fill(&probe->random, relay.sent, RELAY_BYTES);
  return relay;
}

static void take_time(void *user, pdrt_status status) {
  (void)user;
  (void)status;
  sleep_seconds(DELAY_SECONDS);
}

void delay_stream(check_probe *probe, pdrt_backend_stream *stream) {
  MUST(probe, stream_callback, stream, take_time, NULL);
}

void relay_send(const check_relay *relay, pdrt_backend_stream *stream) {
  delay_stream(relay->probe, stream);
  MUST(relay->probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, relay->on_device, relay->sent,
       RELAY_BYTES);
}

void relay_receive(const check_relay *relay, pdrt_backend_stream *stream) {
  MUST(relay->probe, copy, stream, PDRT_COPY_DEVICE_TO_HOST, relay->received, relay->on_device,
       RELAY_BYTES);
}

void relay_round_trip(const check_relay *relay, pdrt_backend_stream *stream) {
  relay_send(relay, stream);
  relay_receive(relay, stream);
}

bool relay_arrived(const check_relay *relay) {
  return memcmp(relay->received, relay->sent, RELAY_BYTES) == 0;
}

void relay_expect(const check_relay *relay, const char *otherwise) {
  expect_bytes(otherwise, relay->received, relay->sent, RELAY_BYTES);
}

void expect_usable(check_probe *probe, pdrt_backend_stream *stream, const char *otherwise) {
  check_relay relay = relay_make(probe);
  relay_round_trip(&relay, stream);
  MUST(probe, stream_wait, stream);
  relay_expect(&relay, otherwise);
}

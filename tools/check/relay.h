/* Seeded bytes that travel from pinned memory to the device and back, which shows whether one piece
 * of work came after another. A stream that runs work early is held up first, so that a missing
 * wait shows; on one that runs it late, a missing wait shows anyway. */
#ifndef PDRT_CHECK_RELAY_H
#define PDRT_CHECK_RELAY_H

#include "probe.h"

#define RELAY_BYTES ((size_t)256 << 10)
#define DELAY_SECONDS 0.003

typedef struct check_relay {
  check_probe *probe;
  uint8_t *sent, *on_device, *received;
} check_relay;

check_relay relay_make(check_probe *probe);

/* Queues a callback that takes DELAY_SECONDS. */
void delay_stream(check_probe *probe, pdrt_backend_stream *stream);

/* Queue a delay and the copy to the device; the copy back; and both. */
void relay_send(const check_relay *relay, pdrt_backend_stream *stream);
void relay_receive(const check_relay *relay, pdrt_backend_stream *stream);
void relay_round_trip(const check_relay *relay, pdrt_backend_stream *stream);

bool relay_arrived(const check_relay *relay);
/* `otherwise` says what it means if the bytes have not come back. */
void relay_expect(const check_relay *relay, const char *otherwise);

/* Makes a whole round trip, to show that the device and the stream work. */
void expect_usable(check_probe *probe, pdrt_backend_stream *stream, const char *otherwise);

#endif

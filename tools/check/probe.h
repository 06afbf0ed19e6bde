/* An open device as a rule uses it. Whatever goes wrong in these functions fails the rule. A probe
 * belongs to one thread, though any thread may make calls through it. */
#ifndef PDRT_CHECK_PROBE_H
#define PDRT_CHECK_PROBE_H

#include "board.h"
#include "clock.h"
#include "entries.h"
#include "lent_host.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* What surrounds every range that a backend writes. It is a large finite number in every type. */
#define GUARD_BYTE 0x7b
#define GUARD_BYTES ((size_t)256)

typedef struct probe_possession probe_possession;

typedef struct check_probe {
  pdrt_backend table;
  lent_host host;
  uint32_t index;
  pdrt_device_info info;
  pdrt_backend_device *device;
  double patience; /* seconds that a rule waits for what must come, less than the time limit */
  uint64_t random; /* seeded anew for each rule */
  probe_possession *possessions;
} check_probe;

/* Calls an entry whose first argument is the device. With MUST, the call has to succeed. */
#define CALL(probe, entry, ...) \
  (probe_note_call(ENTRY(entry)), (probe)->table.entry((probe)->device, __VA_ARGS__))
#define MUST(probe, entry, ...) expect_status(#entry, CALL(probe, entry, __VA_ARGS__), PDRT_OK)

void probe_note_call(size_t entry);

/* `call` gave `expected` and, if that is a failure, set a message. */
void expect_status(const char *call, pdrt_status status, pdrt_status expected);
void expect_bytes(const char *what, const void *actual, const void *expected, size_t bytes);
/* Skips the rule, with the message of the call that gave PDRT_UNSUPPORTED. */
_Noreturn void skip_unsupported(void);

/* A probe for the same open device, with possessions and seeded numbers of its own. */
check_probe probe_borrow(check_probe *owner);

pdrt_status probe_open(check_probe *probe);
void probe_close(check_probe *probe);

/* What these make lasts until probe_release_all, which first waits for the streams. Host memory is
 * zeroed. probe_compile gives NULL for a kernel that the backend does not support. */
pdrt_backend_stream *probe_stream(check_probe *probe, uint32_t flags);
pdrt_backend_event *probe_event(check_probe *probe, uint32_t flags);
void *probe_allocate(check_probe *probe, pdrt_memory_kind kind, size_t bytes);
pdrt_backend_kernel *probe_compile(check_probe *probe, const pdrt_ir_kernel *code);
void probe_release_all(check_probe *probe);

/* A copy, and a wait for it. */
void probe_upload(check_probe *probe, pdrt_backend_stream *stream, void *target, const void *source,
                  size_t bytes);
void probe_download(check_probe *probe, pdrt_backend_stream *stream, void *target,
                    const void *source, size_t bytes);

uint64_t random_next(uint64_t *state);
void random_fill(uint64_t *state, void *target, size_t bytes);

void sleep_seconds(double seconds);

#endif

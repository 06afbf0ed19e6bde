#include "probe.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef enum possession_kind {
  POSSESSED_STREAM,
  POSSESSED_EVENT,
  POSSESSED_MEMORY,
  POSSESSED_KERNEL
} possession_kind;

struct probe_possession {
  probe_possession *next;
  possession_kind kind;
  void *handle;
  pdrt_memory_kind memory_kind;
  size_t bytes;
};

void probe_note_call(size_t entry) {
  lent_host_take_message();
  board_note_call(entry);
}

void expect_status(const char *call, pdrt_status status, pdrt_status expected) {
  bool explained = lent_host_take_message();
  REQUIRE(status == expected, "%s gave %s, not %s%s%s", call, pdrt_status_name(status),
          pdrt_status_name(expected), explained ? ": " : "", explained ? pdrt_last_error() : "");
  REQUIRE(status == PDRT_OK || explained, "%s gave %s without a message from host->fail", call,
          pdrt_status_name(status));
}

void expect_bytes(const char *what, const void *actual, const void *expected, size_t bytes) {
  if (memcmp(actual, expected, bytes) == 0) return;
  const uint8_t *found = actual;
  const uint8_t *wanted = expected;
  for (size_t i = 0; i < bytes; i++) {
    uint8_t byte = found[i];
    REQUIRE(byte == wanted[i], "%s: byte %zu of %zu is 0x%02x, not 0x%02x", what, i, bytes, byte,
            wanted[i]);
  }
  rule_stop(CHECK_FAILED, "%s: the bytes were still changing", what);
}

void skip_unsupported(void) {
  rule_stop(CHECK_SKIPPED, "unsupported: %s", pdrt_last_error());
}

check_probe probe_borrow(check_probe *owner) {
  check_probe borrowed = *owner;
  borrowed.possessions = NULL;
  borrowed.random = random_next(&owner->random);
  return borrowed;
}

pdrt_status probe_open(check_probe *probe) {
  probe_note_call(ENTRY(device_open));
  return probe->table.device_open(&probe->host.services, probe->index, &probe->device);
}

void probe_close(check_probe *probe) {
  probe_release_all(probe);
  probe_note_call(ENTRY(device_close));
  probe->table.device_close(probe->device);
  probe->device = NULL;
}

static void *allocate_host(size_t bytes) {
  void *address = calloc(1, bytes);
  REQUIRE(address, "the check itself found no room for %zu bytes", bytes);
  return address;
}

static void *possess(check_probe *probe, probe_possession possession) {
  possession.next = probe->possessions;
  probe->possessions = allocate_host(sizeof possession);
  *probe->possessions = possession;
  return possession.handle;
}

pdrt_backend_stream *probe_stream(check_probe *probe, uint32_t flags) {
  pdrt_backend_stream *stream = NULL;
  MUST(probe, stream_create, flags, &stream);
  return possess(probe, (probe_possession){.kind = POSSESSED_STREAM, .handle = stream});
}

pdrt_backend_event *probe_event(check_probe *probe, uint32_t flags) {
  pdrt_backend_event *event = NULL;
  MUST(probe, event_create, flags, &event);
  return possess(probe, (probe_possession){.kind = POSSESSED_EVENT, .handle = event});
}

void *probe_allocate(check_probe *probe, pdrt_memory_kind kind, size_t bytes) {
  void *address = NULL;
  if (kind == PDRT_MEMORY_HOST) {
    address = allocate_host(bytes);
  } else {
    MUST(probe, allocate, kind, bytes, &address);
    REQUIRE(address, "allocate gave NULL for %zu bytes", bytes);
    if (kind == PDRT_MEMORY_PINNED) memset(address, 0, bytes);
  }
  return possess(probe, (probe_possession){NULL, POSSESSED_MEMORY, address, kind, bytes});
}

pdrt_backend_kernel *probe_compile(check_probe *probe, const pdrt_ir_kernel *code) {
  pdrt_backend_kernel *kernel = NULL;
  pdrt_status status = CALL(probe, kernel_compile, code, &kernel);
  expect_status("kernel_compile", status, status == PDRT_UNSUPPORTED ? status : PDRT_OK);
  if (status != PDRT_OK) return NULL;
  return possess(probe, (probe_possession){.kind = POSSESSED_KERNEL, .handle = kernel});
}

static void release(check_probe *probe, const probe_possession *possession) {
  if (possession->kind == POSSESSED_STREAM) {
    CALL(probe, stream_destroy, possession->handle);
  } else if (possession->kind == POSSESSED_EVENT) {
    CALL(probe, event_destroy, possession->handle);
  } else if (possession->kind == POSSESSED_KERNEL) {
    CALL(probe, kernel_release, possession->handle);
  } else if (possession->memory_kind == PDRT_MEMORY_HOST) {
    free(possession->handle);
  } else {
    CALL(probe, free, possession->memory_kind, possession->handle, possession->bytes);
  }
}

void probe_release_all(check_probe *probe) {
  for (probe_possession *each = probe->possessions; each; each = each->next) {
    if (each->kind == POSSESSED_STREAM) MUST(probe, stream_wait, each->handle);
  }
  while (probe->possessions) {
    probe_possession *newest = probe->possessions;
    probe->possessions = newest->next;
    release(probe, newest);
    free(newest);
  }
}

void probe_upload(check_probe *probe, pdrt_backend_stream *stream, void *target, const void *source,
                  size_t bytes) {
  MUST(probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, target, source, bytes);
  MUST(probe, stream_wait, stream);
}

void probe_download(check_probe *probe, pdrt_backend_stream *stream, void *target,
                    const void *source, size_t bytes) {
  MUST(probe, copy, stream, PDRT_COPY_DEVICE_TO_HOST, target, source, bytes);
  MUST(probe, stream_wait, stream);
}

/* The high and low halves of a wide product, folded together. */
uint64_t random_next(uint64_t *state) {
  *state += 0xa0761d6478bd642fu;
  __uint128_t product = (__uint128_t)*state * (*state ^ 0xe7037ed1a0b428dbu);
  return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

void random_fill(uint64_t *state, void *target, size_t bytes) {
  for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
    uint64_t bits = random_next(state);
    memcpy((char *)target + done, &bits, bytes - done < sizeof bits ? bytes - done : sizeof bits);
  }
}

void sleep_seconds(double seconds) {
  struct timespec left = {.tv_sec = (time_t)seconds};
  left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
  while (nanosleep(&left, &left) != 0) continue;
}

#include <string.h>

#include "relay.h"
#include "rule.h"

static const pdrt_memory_kind kinds[] = {PDRT_MEMORY_DEVICE, PDRT_MEMORY_PINNED};
static const size_t sizes[] = {1, 1, 7, 63, 64, 65, 1000, 4096, 4097, 100003, (2 << 20) + 1};

static const char *kind_name(pdrt_memory_kind kind) {
  return kind == PDRT_MEMORY_DEVICE ? "device" : "pinned";
}

static void allocations_are_aligned(check_probe *probe) {
  for (size_t k = 0; k < COUNT_OF(kinds); k++) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
      void *address = probe_allocate(probe, kinds[k], sizes[i]);
      REQUIRE(((uintptr_t)address & (probe->info.alignment - 1)) == 0,
              "%zu bytes of %s memory are at %p, which is not aligned to %zu", sizes[i],
              kind_name(kinds[k]), address, probe->info.alignment);
    }
  }
}

static void allocations_are_separate(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  struct {
    void *on_device, *pinned, *expected;
  } blocks[COUNT_OF(sizes)];
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    blocks[i].on_device = probe_allocate(probe, PDRT_MEMORY_DEVICE, sizes[i]);
    blocks[i].pinned = probe_allocate(probe, PDRT_MEMORY_PINNED, sizes[i]);
    blocks[i].expected = probe_allocate(probe, PDRT_MEMORY_HOST, sizes[i]);
    random_fill(&probe->random, blocks[i].expected, sizes[i]);
    probe_upload(probe, stream, blocks[i].on_device, blocks[i].expected, sizes[i]);
  }
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    probe_download(probe, stream, blocks[i].pinned, blocks[i].on_device, sizes[i]);
  }
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    expect_bytes("an allocation lost its contents", blocks[i].pinned, blocks[i].expected, sizes[i]);
  }
}

static void host_reaches_device_memory(check_probe *probe) {
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  probe_upload(probe, stream, relay.on_device, relay.sent, RELAY_BYTES);
  expect_bytes("the host read device memory", relay.on_device, relay.sent, RELAY_BYTES);
  random_fill(&probe->random, relay.sent, RELAY_BYTES);
  memcpy(relay.on_device, relay.sent, RELAY_BYTES);
  probe_download(probe, stream, relay.received, relay.on_device, RELAY_BYTES);
  relay_expect(&relay, "the host wrote device memory");
}

/* No machine has room for these, and the larger ones wrap if they are rounded up. */
static void no_room_is_reported(check_probe *probe) {
  const size_t impossible[] = {(size_t)1 << 58, SIZE_MAX / 2 + 1, SIZE_MAX - 63, SIZE_MAX};
  for (size_t k = 0; k < COUNT_OF(kinds); k++) {
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
      void *address = NULL;
      pdrt_status status = CALL(probe, allocate, kinds[k], impossible[i], &address);
      REQUIRE(status != PDRT_OK, "allocate claims to have found %zu bytes of %s memory",
              impossible[i], kind_name(kinds[k]));
      expect_status("an impossible allocate", status, PDRT_OUT_OF_MEMORY);
    }
  }
  expect_usable(probe, probe_stream(probe, 0), "a copy after running out of memory");
}

const check_rule memory_rules[] = {
    {"memory.alignment", "Allocations have the device's alignment", allocations_are_aligned},
    {"memory.separate", "Allocations hold all their bytes and do not overlap",
     allocations_are_separate},
    {"memory.host_access", "The host reads and writes device memory where the device says so",
     host_reaches_device_memory, NEEDS_HOST_ACCESS},
    {"memory.exhausted", "Having no room is PDRT_OUT_OF_MEMORY and leaves the device usable",
     no_room_is_reported},
    {NULL},
};

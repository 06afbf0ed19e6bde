#include <stdio.h>
#include <string.h>

#include "rule.h"

static const struct {
  size_t bytes, source_offset, target_offset;
} cases[] = {{1, 0, 0},   {1, 3, 5},    {3, 1, 0},      {16, 0, 0},     {17, 0, 7},
             {255, 2, 1}, {4096, 0, 0}, {4099, 13, 64}, {65537, 64, 1}, {(1 << 20) + 3, 1, 2}};

typedef struct area {
  pdrt_memory_kind kind;
  uint8_t *address;
} area;

static void area_write(check_probe *probe, pdrt_backend_stream *stream, area target,
                       const void *source, size_t bytes) {
  if (target.kind == PDRT_MEMORY_DEVICE) {
    probe_upload(probe, stream, target.address, source, bytes);
  } else {
    memcpy(target.address, source, bytes);
  }
}

static void area_read(check_probe *probe, pdrt_backend_stream *stream, void *target, area source,
                      size_t bytes) {
  if (source.kind == PDRT_MEMORY_DEVICE) {
    probe_download(probe, stream, target, source.address, bytes);
  } else {
    memcpy(target, source.address, bytes);
  }
}

static void check_copies(check_probe *probe, pdrt_copy_direction direction, pdrt_memory_kind from,
                         pdrt_memory_kind to) {
  static const char *const names[] = {"device", "pinned", "unpinned"};
  size_t room = cases[COUNT_OF(cases) - 1].bytes + 3 * GUARD_BYTES;
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  area source = {from, probe_allocate(probe, from, room)};
  area target = {to, probe_allocate(probe, to, room)};
  uint8_t *contents = probe_allocate(probe, PDRT_MEMORY_HOST, room);
  uint8_t *expected = probe_allocate(probe, PDRT_MEMORY_HOST, room);
  uint8_t *actual = probe_allocate(probe, PDRT_MEMORY_HOST, room);
  random_fill(&probe->random, contents, room);
  area_write(probe, stream, source, contents, room);

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    size_t bytes = cases[i].bytes;
    size_t start = GUARD_BYTES + cases[i].target_offset;
    size_t watched = start + bytes + GUARD_BYTES;
    memset(expected, GUARD_BYTE, watched);
    area_write(probe, stream, target, expected, watched);
    MUST(probe, copy, stream, direction, target.address + start,
         source.address + cases[i].source_offset, bytes);
    MUST(probe, stream_wait, stream);

    memcpy(expected + start, contents + cases[i].source_offset, bytes);
    area_read(probe, stream, actual, target, watched);
    char what[128];
    snprintf(what, sizeof what, "a copy from %s memory into bytes %zu to %zu of %s memory",
             names[from], start, start + bytes - 1, names[to]);
    expect_bytes(what, actual, expected, watched);
  }
  area_read(probe, stream, actual, source, room);
  expect_bytes("the source of the copies", actual, contents, room);
  probe_release_all(probe);
}

static void host_to_device(check_probe *probe) {
  check_copies(probe, PDRT_COPY_HOST_TO_DEVICE, PDRT_MEMORY_PINNED, PDRT_MEMORY_DEVICE);
  check_copies(probe, PDRT_COPY_HOST_TO_DEVICE, PDRT_MEMORY_HOST, PDRT_MEMORY_DEVICE);
}

static void device_to_host(check_probe *probe) {
  check_copies(probe, PDRT_COPY_DEVICE_TO_HOST, PDRT_MEMORY_DEVICE, PDRT_MEMORY_PINNED);
  check_copies(probe, PDRT_COPY_DEVICE_TO_HOST, PDRT_MEMORY_DEVICE, PDRT_MEMORY_HOST);
}

static void device_to_device(check_probe *probe) {
  check_copies(probe, PDRT_COPY_DEVICE_TO_DEVICE, PDRT_MEMORY_DEVICE, PDRT_MEMORY_DEVICE);
}

static void host_to_host(check_probe *probe) {
  for (pdrt_memory_kind from = PDRT_MEMORY_PINNED; from <= PDRT_MEMORY_HOST; from++) {
    check_copies(probe, PDRT_COPY_HOST_TO_HOST, from, PDRT_MEMORY_PINNED);
    check_copies(probe, PDRT_COPY_HOST_TO_HOST, from, PDRT_MEMORY_HOST);
  }
}

const check_rule copy_rules[] = {
    {"copy.host_to_device", "A copy to the device moves its bytes and no others", host_to_device},
    {"copy.device_to_host", "A copy to the host moves its bytes and no others", device_to_host},
    {"copy.device_to_device", "A copy within the device moves its bytes and no others",
     device_to_device},
    {"copy.host_to_host", "A copy within the host moves its bytes and no others", host_to_host},
    {NULL},
};

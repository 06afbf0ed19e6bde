#include <string.h>

#include "relay.h"
#include "rule.h"

static uint32_t count_devices(check_probe *probe) {
  uint32_t count = 0;
  probe_note_call(ENTRY(device_count));
  expect_status("device_count", probe->table.device_count(&probe->host.services, &count), PDRT_OK);
  return count;
}

static pdrt_status describe(check_probe *probe, uint32_t index, pdrt_device_info *info) {
  probe_note_call(ENTRY(device_describe));
  return probe->table.device_describe(&probe->host.services, index, info);
}

static bool is_power_of_two(size_t number) {
  return number && !(number & (number - 1));
}

static void check_description(const check_probe *probe, const pdrt_device_info *info) {
  REQUIRE(info->name[0] && memchr(info->name, 0, sizeof info->name),
          "the name is empty or does not end");
  REQUIRE(memchr(info->architecture, 0, sizeof info->architecture),
          "the architecture does not end");
  REQUIRE(info->memory_bytes, "memory_bytes is 0");
  REQUIRE(is_power_of_two(info->alignment) && info->alignment >= 64,
          "the alignment is %zu, not a power of two of at least 64", info->alignment);
  REQUIRE(!info->page_bytes || is_power_of_two(info->page_bytes),
          "page_bytes is %zu, not a power of two", info->page_bytes);
  REQUIRE(!info->page_bytes || probe->table.range_reserve,
          "page_bytes is %zu, but the table has no virtual ranges", info->page_bytes);
  REQUIRE(!info->threads == !probe->table.host_run, "threads is %u, and the table has %s host_run",
          info->threads, probe->table.host_run ? "a" : "no");
}

static void every_device_is_described(check_probe *probe) {
  uint32_t count = count_devices(probe);
  REQUIRE(probe->index < count, "device %u is open, but the count is %u", probe->index, count);
  for (uint32_t index = 0; index < count; index++) {
    pdrt_device_info info = {.struct_size = sizeof info};
    expect_status("device_describe", describe(probe, index, &info), PDRT_OK);
    check_description(probe, &info);
  }
}

static void description_keeps_to_its_size(check_probe *probe) {
  const size_t sizes[] = {offsetof(pdrt_device_info, memory_bytes),
                          offsetof(pdrt_device_info, threads), sizeof(pdrt_device_info) + 64};
  size_t room = sizeof(pdrt_device_info) + GUARD_BYTES;
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    uint8_t *bytes = probe_allocate(probe, PDRT_MEMORY_HOST, room);
    memset(bytes + sizes[i], GUARD_BYTE, room - sizes[i]);
    pdrt_device_info *info = (pdrt_device_info *)bytes;
    info->struct_size = sizes[i];
    expect_status("device_describe", describe(probe, probe->index, info), PDRT_OK);
    for (size_t at = sizes[i]; at < room; at++) {
      REQUIRE(bytes[at] == GUARD_BYTE, "byte %zu was written with a struct_size of %zu", at,
              sizes[i]);
    }
    expect_bytes("the name", info->name, probe->info.name, sizeof info->name);
  }
}

static void missing_device_is_refused(check_probe *probe) {
  const uint32_t indices[] = {count_devices(probe), UINT32_MAX};
  for (size_t i = 0; i < COUNT_OF(indices); i++) {
    check_probe other = probe_borrow(probe);
    other.index = indices[i];
    expect_status("device_open past the count", probe_open(&other), PDRT_NO_DEVICE);
    pdrt_device_info info = {.struct_size = sizeof info};
    expect_status("device_describe past the count", describe(probe, indices[i], &info),
                  PDRT_NO_DEVICE);
  }
}

static void device_opens_twice(check_probe *probe) {
  check_probe second = probe_borrow(probe);
  expect_status("a second device_open", probe_open(&second), PDRT_OK);
  check_relay relay = relay_make(probe);
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  relay_send(&relay, stream);
  expect_usable(&second, probe_stream(&second, 0), "a copy on the second opening");
  probe_close(&second);
  relay_receive(&relay, stream);
  MUST(probe, stream_wait, stream);
  relay_expect(&relay, "closing the second opening disturbed the first");
}

static void closing_frees_all(check_probe *probe) {
  probe_close(probe);
  REQUIRE(lent_host_outstanding() == 0,
          "calls of host->allocate less calls of host->free come to %ld", lent_host_outstanding());
}

const check_rule close_rule = {"plugin.close", "Closing the device gives back all host memory",
                               closing_frees_all};

const check_rule device_rules[] = {
    {"device.describe", "Every device counted has a valid description", every_device_is_described},
    {"device.struct_size", "A description stops at the caller's struct_size",
     description_keeps_to_its_size},
    {"device.missing", "An index past the count is PDRT_NO_DEVICE", missing_device_is_refused},
    {"device.open_twice", "A device may be open twice, for two hosts", device_opens_twice},
    {NULL},
};

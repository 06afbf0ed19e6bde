#include "arena.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "reference/value.h"

size_t arena_add(check_arena *arena, size_t bytes, size_t misalignment) {
  size_t start = (arena->bytes ? arena->bytes : GUARD_BYTES) + misalignment;
  arena->starts[arena->region_count] = start;
  arena->ends[arena->region_count++] = start + bytes;
  arena->bytes = (start + bytes + 2 * GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
  return start;
}

void arena_allocate(check_arena *arena, check_probe *probe) {
  arena->on_device = probe_allocate(probe, PDRT_MEMORY_DEVICE, arena->bytes);
  arena->before = probe_allocate(probe, PDRT_MEMORY_HOST, 3 * arena->bytes);
  arena->expected = arena->before + arena->bytes;
  arena->actual = arena->expected + arena->bytes;
  memset(arena->before, GUARD_BYTE, arena->bytes);
}

uint8_t *arena_start_expected(const check_arena *arena) {
  return memcpy(arena->expected, arena->before, arena->bytes);
}

void arena_send(const check_arena *arena, check_probe *probe, pdrt_backend_stream *stream) {
  MUST(probe, copy, stream, PDRT_COPY_HOST_TO_DEVICE, arena->on_device, arena->before,
       arena->bytes);
}

bool arena_fetch(const check_arena *arena, check_probe *probe, pdrt_backend_stream *stream) {
  probe_download(probe, stream, arena->actual, arena->on_device, arena->bytes);
  return memcmp(arena->actual, arena->expected, arena->bytes) == 0;
}

bool arena_accept(const check_arena *arena, size_t offset, pdrt_type stored, unsigned ulps) {
  if (!elements_agree(stored, arena->actual + offset, arena->expected + offset, ulps)) return false;
  memcpy(arena->actual + offset, arena->expected + offset, pdrt_type_size(stored));
  return true;
}

void arena_expect_rest(const check_arena *arena, const char *circumstances) {
  if (memcmp(arena->actual, arena->expected, arena->bytes) == 0) return;
  size_t at = 0;
  while (arena->actual[at] == arena->expected[at]) at++;
  size_t region = 0;
  while (region + 1 < arena->region_count && at >= arena->ends[region] + GUARD_BYTES / 2) region++;
  rule_stop(
      CHECK_FAILED,
      "a write out of bounds: byte %td of operand %zu, which spans %zu bytes, went from 0x%02x "
      "to 0x%02x; %s",
      (ptrdiff_t)at - (ptrdiff_t)arena->starts[region], region,
      arena->ends[region] - arena->starts[region], arena->expected[at], arena->actual[at],
      circumstances);
}

element_text element_format(pdrt_type stored, const void *address) {
  element_text result;
  pdrt_type type = pdrt_ir_value_type(stored);
  uint64_t bits = element_read(stored, address);
  if (pdrt_type_is_float(stored)) {
    snprintf(result.text, sizeof result.text, "%.*g (0x%0*" PRIx64 ")", type == PDRT_F64 ? 17 : 9,
             value_to_real(type, value_load(stored, address)), 2 * (int)pdrt_type_size(stored),
             bits);
  } else {
    snprintf(result.text, sizeof result.text, "%" PRId64, value_to_integer(type, bits));
  }
  return result;
}

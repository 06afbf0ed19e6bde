/* One block of bytes that holds all the operands of a call, with guard bytes around and between
 * them. The backend works on a copy on the device, and the reference on a copy on the host. */
#ifndef PDRT_CHECK_ARENA_H
#define PDRT_CHECK_ARENA_H

#include "probe.h"

#define ARENA_MAX_REGIONS (PDRT_IR_MAX_OPERANDS + 1)

/* Starts zeroed. */
typedef struct check_arena {
  size_t bytes;
  size_t starts[ARENA_MAX_REGIONS], ends[ARENA_MAX_REGIONS];
  size_t region_count;
  uint8_t *before;    /* for the caller to fill */
  uint8_t *on_device; /* for the backend to change */
  uint8_t *expected;  /* for the reference to change */
  uint8_t *actual;    /* what came back from the device */
} check_arena;

/* Sets a region aside, `misalignment` bytes past an aligned address, and returns its offset. */
size_t arena_add(check_arena *arena, size_t bytes, size_t misalignment);

/* Allocates the copies and fills `before` with guard bytes. */
void arena_allocate(check_arena *arena, check_probe *probe);

/* Makes `expected` a copy of `before`, and returns it. */
uint8_t *arena_start_expected(const check_arena *arena);

/* Queues the copy of `before` to the device. */
void arena_send(const check_arena *arena, check_probe *probe, pdrt_backend_stream *stream);

/* Fetches `actual`, and returns whether it is exactly as expected. */
bool arena_fetch(const check_arena *arena, check_probe *probe, pdrt_backend_stream *stream);

/* Whether the element at `offset` is acceptable. If so, it no longer counts as a difference. */
bool arena_accept(const check_arena *arena, size_t offset, pdrt_type stored, unsigned ulps);

/* Fails the rule if any difference remains. Regions are named as operands, by number. */
void arena_expect_rest(const check_arena *arena, const char *circumstances);

typedef struct element_text {
  char text[64];
} element_text;

/* Such as "1.5 (0x3fc00000)". The result's `text` lasts to the end of the calling statement. */
element_text element_format(pdrt_type stored, const void *address);

#endif

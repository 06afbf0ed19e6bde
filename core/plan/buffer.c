#include "plan/buffer.h"

#include <inttypes.h>

#include "base/error.h"

static pdrt_status validate_gap(const pdrt_packing_buffer *buffer, size_t index) {
  const pdrt_packing_gap *gap = &buffer->gaps[index];
  if (gap->lower > gap->upper || gap->lower < buffer->lower || gap->upper > buffer->upper) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "the gap [%" PRId64 ", %" PRId64
                     ") is not a range within the lifetime [%" PRId64 ", %" PRId64 ")",
                     gap->lower, gap->upper, buffer->lower, buffer->upper);
  }
  if (index && gap->lower < gap[-1].upper) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "a gap starts at %" PRId64 ", before the previous one ends at %" PRId64,
                     gap->lower, gap[-1].upper);
  }
  if (gap->keep_from > gap->keep_to || gap->keep_to > buffer->size) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "a gap keeps bytes %" PRIu64 " to %" PRIu64
                     ", which is not a range within the size %" PRIu64,
                     gap->keep_from, gap->keep_to, buffer->size);
  }
  return PDRT_OK;
}

static pdrt_status validate_bytes(const char *what, uint64_t bytes) {
  if (bytes <= PDRT_PACKING_MAX_BYTES) return PDRT_OK;
  return pdrt_fail(PDRT_LIMIT_EXCEEDED, "%s %" PRIu64 " is past the limit of 2^62 bytes", what,
                   bytes);
}

pdrt_status pdrt_packing_buffer_validate(const pdrt_packing_buffer *buffer) {
  PDRT_REQUIRE(buffer);
  if (buffer->lower > buffer->upper) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "lower %" PRId64 " is above upper %" PRId64,
                     buffer->lower, buffer->upper);
  }
  PDRT_TRY(validate_bytes("size", buffer->size));
  PDRT_TRY(validate_bytes("alignment", buffer->alignment));
  if (buffer->pinned) PDRT_TRY(validate_bytes("offset", buffer->offset));
  if (buffer->pinned && buffer->alignment && buffer->offset % buffer->alignment) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "offset %" PRIu64 " is not a multiple of alignment %" PRIu64, buffer->offset,
                     buffer->alignment);
  }
  if (buffer->gap_count) PDRT_REQUIRE(buffer->gaps);
  for (size_t i = 0; i < buffer->gap_count; i++) PDRT_TRY(validate_gap(buffer, i));
  return PDRT_OK;
}

static pdrt_status refuse_count(void) {
  return pdrt_fail(PDRT_LIMIT_EXCEEDED, "there are more than the limit of %zu buffers and gaps",
                   PDRT_PACKING_MAX_COUNT);
}

pdrt_status pdrt_packing_validate(const pdrt_packing_buffer *buffers, size_t count,
                                  size_t *out_most_extents) {
  if (count > PDRT_PACKING_MAX_COUNT) return refuse_count();
  if (count) PDRT_REQUIRE(buffers);
  size_t gaps = 0;
  uint64_t total = 0, highest_pin = 0;
  for (size_t i = 0; i < count; i++) {
    const pdrt_packing_buffer *buffer = &buffers[i];
    if (buffer->gap_count > PDRT_PACKING_MAX_COUNT - count - gaps) return refuse_count();
    gaps += buffer->gap_count;
    pdrt_status status = pdrt_packing_buffer_validate(buffer);
    if (status != PDRT_OK) return pdrt_fail(status, "buffer %zu: %s", i, pdrt_last_error());
    total += buffer->size + (buffer->alignment ? buffer->alignment - 1 : 0);
    if (buffer->pinned && buffer->offset > highest_pin) highest_pin = buffer->offset;
    if (total > PDRT_PACKING_MAX_BYTES - highest_pin) {
      return pdrt_fail(PDRT_LIMIT_EXCEEDED,
                       "buffer %zu: the sizes so far add up past the limit of 2^62 bytes", i);
    }
  }
  *out_most_extents = count + 2 * gaps;
  return PDRT_OK;
}

/* Odd positions are the gaps, and even ones the stretches around them. */
static pdrt_packing_extent extent_at(const pdrt_packing_buffer *buffer, size_t position) {
  size_t gap = position / 2;
  if (position % 2) {
    const pdrt_packing_gap *idle = &buffer->gaps[gap];
    return (pdrt_packing_extent){idle->lower, idle->upper, idle->keep_from, idle->keep_to};
  }
  return (pdrt_packing_extent){
      .lower = gap ? buffer->gaps[gap - 1].upper : buffer->lower,
      .upper = gap < buffer->gap_count ? buffer->gaps[gap].lower : buffer->upper,
      .to = buffer->size};
}

bool pdrt_packing_buffer_next_extent(const pdrt_packing_buffer *buffer, size_t *cursor,
                                     pdrt_packing_extent *out_extent) {
  if (!buffer || !cursor || !out_extent) return false;
  while (*cursor <= 2 * buffer->gap_count) {
    pdrt_packing_extent extent = extent_at(buffer, (*cursor)++);
    if (extent.lower < extent.upper && extent.from < extent.to) {
      *out_extent = extent;
      return true;
    }
  }
  return false;
}

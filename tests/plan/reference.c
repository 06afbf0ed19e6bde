#include "plan/reference.h"

#include "support/test.h"

static int64_t random_time(uint64_t *seed, int64_t from, int64_t to) {
  return from + (int64_t)test_random_below(seed, (uint64_t)(to - from + 1));
}

static void add_gaps(uint64_t *seed, bool windows, pdrt_packing_buffer *buffer,
                     pdrt_packing_gap *gaps) {
  buffer->gaps = gaps;
  buffer->gap_count = test_random_below(seed, MAX_GAPS + 1);
  int64_t time = buffer->lower;
  for (size_t i = 0; i < buffer->gap_count; i++) {
    gaps[i] = (pdrt_packing_gap){.lower = random_time(seed, time, (time + buffer->upper + 1) / 2)};
    time = gaps[i].upper = random_time(seed, gaps[i].lower, buffer->upper);
    if (!windows) continue;
    gaps[i].keep_to = test_random_below(seed, buffer->size + 1);
    gaps[i].keep_from = test_random_below(seed, gaps[i].keep_to + 1);
  }
}

void make_random_problem(uint64_t *seed, size_t count, int64_t duration, uint64_t largest,
                         unsigned features, problem *out_problem) {
  out_problem->count = count;
  out_problem->duration = duration;
  for (size_t i = 0; i < count; i++) {
    pdrt_packing_buffer *buffer = &out_problem->buffers[i];
    *buffer = (pdrt_packing_buffer){.lower = random_time(seed, 0, duration - 1), .alignment = 1};
    bool may_be_empty = test_random_below(seed, 16) == 0;
    buffer->upper = random_time(seed, buffer->lower + !may_be_empty, duration);
    buffer->size = !may_be_empty + test_random_below(seed, largest);
    if (features & WITH_ALIGNMENT) buffer->alignment += test_random_below(seed, 4);
    if (features & WITH_PINS && test_random_below(seed, count) < 2) {
      buffer->pinned = true;
      buffer->offset = test_random_below(seed, largest * count / 3 + 2);
      buffer->offset -= buffer->offset % buffer->alignment;
    }
    if (features & (WITH_GAPS | WITH_WINDOWS)) {
      add_gaps(seed, features & WITH_WINDOWS, buffer, out_problem->gaps[i]);
    }
  }
}

void make_tiling(uint64_t *seed, size_t count, uint64_t height, problem *out_problem) {
  pdrt_packing_buffer *tiles = out_problem->buffers;
  out_problem->count = count;
  out_problem->duration = 200;
  tiles[0] = (pdrt_packing_buffer){.upper = out_problem->duration, .size = height, .alignment = 1};
  for (size_t made = 1; made < count;) {
    pdrt_packing_buffer *tile = &tiles[test_random_below(seed, made)];
    if (tile->size < 2 || tile->upper - tile->lower < 2) continue;
    pdrt_packing_buffer *rest = &tiles[made++];
    *rest = *tile;
    if (test_random_below(seed, 2)) {
      tile->upper = rest->lower = random_time(seed, tile->lower + 1, tile->upper - 1);
    } else {
      tile->size = 1 + test_random_below(seed, tile->size - 1);
      rest->size -= tile->size;
    }
  }
}

typedef struct range {
  uint64_t from, to;
} range;

static range bytes_at(const pdrt_packing_buffer *buffer, uint64_t offset, int64_t time) {
  for (size_t i = 0; i < buffer->gap_count; i++) {
    const pdrt_packing_gap *gap = &buffer->gaps[i];
    if (time < gap->lower || time >= gap->upper) continue;
    return (range){offset + gap->keep_from, offset + gap->keep_to};
  }
  return (range){offset, offset + buffer->size};
}

uint64_t bytes_in_use(const pdrt_packing_buffer *buffer, int64_t time) {
  range used = bytes_at(buffer, 0, time);
  return time < buffer->lower || time >= buffer->upper ? 0 : used.to - used.from;
}

uint64_t peak_of(const problem *given) {
  uint64_t peak = 0;
  for (int64_t time = 0; time < given->duration; time++) {
    uint64_t load = 0;
    for (size_t i = 0; i < given->count; i++) load += bytes_in_use(&given->buffers[i], time);
    if (load > peak) peak = load;
  }
  return peak;
}

static bool collide(const problem *given, const uint64_t *offsets, size_t i, size_t j) {
  const pdrt_packing_buffer *a = &given->buffers[i], *b = &given->buffers[j];
  if (offsets[i] >= offsets[j] + b->size || offsets[j] >= offsets[i] + a->size) return false;
  for (int64_t time = a->lower; time < a->upper; time++) {
    if (time < b->lower || time >= b->upper) continue;
    range x = bytes_at(a, offsets[i], time), y = bytes_at(b, offsets[j], time);
    if (x.from < x.to && y.from < y.to && x.from < y.to && y.from < x.to) return true;
  }
  return false;
}

static bool suits_earlier_buffers(const problem *given, const uint64_t *offsets, size_t index) {
  const pdrt_packing_buffer *buffer = &given->buffers[index];
  if (offsets[index] % buffer->alignment) return false;
  if (buffer->pinned && offsets[index] != buffer->offset) return false;
  for (size_t earlier = 0; earlier < index; earlier++) {
    if (collide(given, offsets, index, earlier)) return false;
  }
  return true;
}

bool plan_is_valid(const problem *given, const uint64_t *offsets) {
  for (size_t i = 0; i < given->count; i++) {
    if (!suits_earlier_buffers(given, offsets, i)) return false;
  }
  return true;
}

uint64_t plan_height(const problem *given, const uint64_t *offsets) {
  uint64_t height = 0;
  for (size_t i = 0; i < given->count; i++) {
    if (offsets[i] + given->buffers[i].size > height) height = offsets[i] + given->buffers[i].size;
  }
  return height;
}

static bool place_rest(const problem *given, uint64_t capacity, uint64_t *offsets, size_t next) {
  if (next == given->count) return true;
  for (offsets[next] = 0; offsets[next] + given->buffers[next].size <= capacity; offsets[next]++) {
    if (!suits_earlier_buffers(given, offsets, next)) continue;
    if (place_rest(given, capacity, offsets, next + 1)) return true;
  }
  return false;
}

bool fits_by_brute_force(const problem *given, uint64_t capacity) {
  uint64_t offsets[MAX_BUFFERS];
  return place_rest(given, capacity, offsets, 0);
}

#include "vector/state_map.h"

#include <string.h>

#include "base/host_memory.h"

pdrt_status pdrt_state_map_start(pdrt_state_map *map, pdrt_mirror_state state) {
  *map = (pdrt_state_map){0};
  PDRT_TRY(pdrt_state_map_reserve(map));
  map->runs[map->count++] = (pdrt_state_run){0, state};
  return PDRT_OK;
}

size_t pdrt_state_map_find(const pdrt_state_map *map, size_t element) {
  size_t low = 0;
  for (size_t high = map->count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(map->runs[middle].start <= element ? &low : &high) = middle;
  }
  return low;
}

size_t pdrt_state_map_end(const pdrt_state_map *map, size_t run, size_t limit) {
  return run + 1 < map->count && map->runs[run + 1].start < limit ? map->runs[run + 1].start
                                                                  : limit;
}

pdrt_mirror_state pdrt_state_map_summarise(const pdrt_state_map *map, size_t start, size_t end) {
  pdrt_mirror_state state = PDRT_MIRROR_SYNCED;
  for (size_t run = pdrt_state_map_find(map, start); start < end; run++) {
    state |= map->runs[run].state;
    start = pdrt_state_map_end(map, run, end);
  }
  return state;
}

pdrt_status pdrt_state_map_reserve(pdrt_state_map *map) {
  return PDRT_RESERVE(map->runs, map->capacity, map->count + 2);
}

static void move_tail(pdrt_state_map *map, size_t from, size_t to) {
  if (from == to) return;
  memmove(map->runs + to, map->runs + from, (map->count - from) * sizeof *map->runs);
  map->count = map->count - from + to;
}

/* Gives the run that starts at this element, which it makes if need be. */
static size_t split(pdrt_state_map *map, size_t element) {
  size_t run = pdrt_state_map_find(map, element);
  if (map->runs[run].start == element) return run;
  move_tail(map, run, run + 1);
  map->runs[run + 1].start = element;
  return run + 1;
}

pdrt_status pdrt_state_map_change(pdrt_state_map *map, size_t start, size_t end,
                                  pdrt_mirror_state kept, pdrt_mirror_state added) {
  if (start == end) return PDRT_OK;
  PDRT_TRY(pdrt_state_map_reserve(map));
  size_t first = split(map, start);
  size_t after = split(map, end);
  size_t written = first;
  for (size_t i = first; i <= after; i++) {
    pdrt_state_run run = map->runs[i];
    if (i < after) run.state = (run.state & kept) | added;
    if (!written || map->runs[written - 1].state != run.state) map->runs[written++] = run;
  }
  move_tail(map, after + 1, written);
  return PDRT_OK;
}

/* The state of each element of a mirror, as runs of equal state. Its owner guards it. */
#ifndef PDRT_VECTOR_STATE_MAP_H
#define PDRT_VECTOR_STATE_MAP_H

#include <pdrt/mirror.h>

/* A run lasts until the next one starts. */
typedef struct pdrt_state_run {
  size_t start;
  pdrt_mirror_state state;
} pdrt_state_run;

/* The first run starts at 0, the last has no end, and neighbours differ. */
typedef struct pdrt_state_map {
  pdrt_state_run *runs;
  size_t count, capacity;
} pdrt_state_map;

/* States are sets of these bits: the one side that is current, or none. */
static inline pdrt_mirror_state pdrt_state_at(pdrt_side side) {
  return side == PDRT_SIDE_HOST ? PDRT_MIRROR_AT_HOST : PDRT_MIRROR_AT_DEVICE;
}

/* The caller frees `runs`. */
pdrt_status pdrt_state_map_start(pdrt_state_map *map, pdrt_mirror_state state);

/* The run that holds an element, and the end of a run or `limit`, whichever comes first. */
size_t pdrt_state_map_find(const pdrt_state_map *map, size_t element);
size_t pdrt_state_map_end(const pdrt_state_map *map, size_t run, size_t limit);

/* The union of the states in [start, end). */
pdrt_mirror_state pdrt_state_map_summarise(const pdrt_state_map *map, size_t start, size_t end);

/* Makes room, so that the next change cannot fail. */
pdrt_status pdrt_state_map_reserve(pdrt_state_map *map);

/* Gives each element in [start, end) the state (old & kept) | added. */
pdrt_status pdrt_state_map_change(pdrt_state_map *map, size_t start, size_t end,
                                  pdrt_mirror_state kept, pdrt_mirror_state added);

#endif

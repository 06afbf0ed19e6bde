/* A device that hands out addresses with nothing behind them, so that the real allocator can run a
 * log of any size. It runs no work. */
#ifndef PDRT_TOOLS_REPLAY_DEVICE_H
#define PDRT_TOOLS_REPLAY_DEVICE_H

#include <pdrt/pdrt.h>

#define REPLAY_ALIGNMENT 256 /* as on GPUs */
#define REPLAY_USUAL_PAGE ((size_t)2 << 20)

typedef struct replay_model {
  size_t page_bytes; /* a power of two, at least the alignment; or 0 for no virtual ranges */
  size_t limit;      /* SIZE_MAX for none */
} replay_model;

/* Opens one in a runtime of its own. Not thread-safe. */
pdrt_status replay_device_open(replay_model model, pdrt_device **out_device);

#endif

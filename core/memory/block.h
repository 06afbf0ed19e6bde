/* A block is the host's note on one stretch of reserved memory. Nothing is kept in the memory
 * itself, which the host may be unable to touch. The heap's latch guards blocks and segments. */
#ifndef PDRT_MEMORY_BLOCK_H
#define PDRT_MEMORY_BLOCK_H

#include <pdrt/allocator.h>

#include "memory/buffer.h"

typedef enum pdrt_block_state {
  PDRT_BLOCK_LIVE,
  PDRT_BLOCK_PENDING, /* released, and waiting for its stamp and its buffer's record */
  PDRT_BLOCK_FREE,    /* on a shelf */
  PDRT_BLOCK_MOVING,  /* between two of the other states */
  PDRT_BLOCK_GAP      /* whole pages of a range, with no memory behind them */
} pdrt_block_state;

typedef struct pdrt_block {
  size_t size;
  /* Its neighbours by address, within the segment. */
  struct pdrt_block *below, *above;
  /* Its place in the one list that its state puts it in. */
  struct pdrt_block *next, **link;
  /* Where a free block lies, or where another will go if work on that shelf's track is all that it
   * has to wait for. */
  struct pdrt_shelf *shelf;
  /* The count on that track, or on `track` for a pending block, after which nothing uses it. */
  uint64_t stamp;
  pdrt_block_state state;
  uint32_t bin; /* of a free block */
  char *address;
  struct pdrt_segment *segment;

  /* Of a live or pending block. */
  struct pdrt_heap *heap;
  pdrt_track *track; /* that it was allocated on */
  size_t log_entry;
  pdrt_buffer buffer; /* only `bytes` and `record` are used of an allocation by address */
  char owner[PDRT_OWNER_CAPACITY];
} pdrt_block;

/* One allocation from the backend, or one virtual range. Splitting and merging both keep the lower
 * block, so `first` never changes. */
typedef struct pdrt_segment {
  pdrt_block *first;
  bool is_range;
  struct pdrt_segment *prev, *next;
} pdrt_segment;

/* Whether a list is empty cannot be predicted, so in place of a branch these two make a harmless
 * write to the block itself. */
static inline void pdrt_block_push(pdrt_block **list, pdrt_block *block) {
  pdrt_block *first = *list;
  block->next = first;
  (first ? first : block)->link = &block->next;
  block->link = list;
  *list = block;
}

static inline void pdrt_block_unlink(pdrt_block *block) {
  pdrt_block *next = block->next, **link = block->link;
  *link = next;
  (next ? next : block)->link = link;
}

static inline bool pdrt_block_fills_segment(const pdrt_block *block) {
  return !block->below && !block->above;
}

/* `unit` is a power of two. */
static inline size_t pdrt_round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) & ~(unit - 1);
}

#endif

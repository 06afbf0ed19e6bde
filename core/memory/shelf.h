/* A shelf indexes free blocks by size, as a two-level segregated fit (TLSF): each power of two is
 * cut into 32 bins, and bitmaps lead to the next bin that holds a block. */
#ifndef PDRT_MEMORY_SHELF_H
#define PDRT_MEMORY_SHELF_H

#include "memory/block.h"

enum {
  PDRT_SHELF_UNIT_BITS = 6, /* no device aligns to less */
  PDRT_SHELF_STEP_BITS = 5,
  PDRT_SHELF_WORDS = 28,
  PDRT_SHELF_BINS = 64 * PDRT_SHELF_WORDS,
  /* How many blocks of a request's own bin are tried before a larger one is cut up. */
  PDRT_SHELF_TRIES = 8
};

/* All zeros is an empty one. */
typedef struct pdrt_shelf {
  uint64_t filled_words;
  /* No block here has a later stamp. */
  uint64_t last_stamp;
  /* The track whose work may still use these blocks; NULL for the idle shelf, whose stamps are 0.
   */
  pdrt_track *track;
  uint64_t filled_bins[PDRT_SHELF_WORDS];
  pdrt_block *bins[PDRT_SHELF_BINS];
} pdrt_shelf;

static inline uint32_t pdrt_shelf_bin(size_t size) {
  uint64_t units = size >> PDRT_SHELF_UNIT_BITS;
  int shift = 63 - PDRT_SHELF_STEP_BITS - __builtin_clzll(units | 1u << PDRT_SHELF_STEP_BITS);
  return (uint32_t)(((uint64_t)shift << PDRT_SHELF_STEP_BITS) + (units >> shift));
}

static inline void pdrt_shelf_insert(pdrt_shelf *shelf, pdrt_block *block) {
  uint32_t bin = pdrt_shelf_bin(block->size);
  block->state = PDRT_BLOCK_FREE;
  block->shelf = shelf;
  block->bin = bin;
  pdrt_block_push(&shelf->bins[bin], block);
  shelf->filled_bins[bin / 64] |= UINT64_C(1) << bin % 64;
  shelf->filled_words |= UINT64_C(1) << bin / 64;
}

static inline void pdrt_shelf_remove(pdrt_block *block) {
  pdrt_shelf *shelf = block->shelf;
  uint32_t bin = block->bin;
  pdrt_block_unlink(block);
  uint64_t filled = shelf->filled_bins[bin / 64] ^ (uint64_t)!shelf->bins[bin] << bin % 64;
  shelf->filled_bins[bin / 64] = filled;
  shelf->filled_words ^= (uint64_t)!filled << bin / 64;
}

/* The first block of the first bin, from `bin` on, that has one. */
static inline pdrt_block *pdrt_shelf_first_from(const pdrt_shelf *shelf, uint32_t bin) {
  uint64_t bins = shelf->filled_bins[bin / 64] >> bin % 64;
  if (bins) return shelf->bins[bin + __builtin_ctzll(bins)];
  uint64_t words = shelf->filled_words & ~UINT64_C(1) << bin / 64;
  if (!words) return NULL;
  int word = __builtin_ctzll(words);
  return shelf->bins[64 * word + __builtin_ctzll(shelf->filled_bins[word])];
}

/* Goes through a shelf from small bins to large. */
static inline pdrt_block *pdrt_shelf_next(const pdrt_block *block) {
  return block->next ? block->next : pdrt_shelf_first_from(block->shelf, block->bin + 1);
}

/* Whether all work on a shelved block is known to have finished. */
static inline bool pdrt_shelf_is_finished(const pdrt_block *block) {
  return !block->stamp || pdrt_track_reached(block->shelf->track, block->stamp);
}

/* A close fit, in constant time. It may miss a block in a crowded bin. */
static inline pdrt_block *pdrt_shelf_find(const pdrt_shelf *shelf, size_t size) {
  if (!shelf->filled_words) return NULL;
  uint32_t bin = pdrt_shelf_bin(size);
  pdrt_block *block = shelf->bins[bin];
  for (int tries = 0; block && tries < PDRT_SHELF_TRIES; tries++, block = block->next) {
    if (block->size >= size) return block;
  }
  return pdrt_shelf_first_from(shelf, bin + 1);
}

#endif

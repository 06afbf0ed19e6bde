/* A record remembers which unfinished work uses a piece of memory. All zeros is an empty one.
 *
 * The timeline's mutex guards records. One that is not shared and that no other thread can reach,
 * such as that of a buffer being created or destroyed, may be used and moved without it. */
#ifndef PDRT_TIMELINE_RECORD_H
#define PDRT_TIMELINE_RECORD_H

#include <pdrt/buffer.h>

#include "timeline/track.h"

typedef struct pdrt_use {
  pdrt_track *track;
  uint64_t last;       /* the count of its latest use */
  uint64_t last_write; /* or 0 */
} pdrt_use;

enum { PDRT_RECORD_INLINE_USES = 2 };

typedef struct pdrt_record {
  uint32_t count; /* one use for each track */
  uint32_t spill_capacity;
  pdrt_use *spill; /* holds all the uses, once they have outgrown `own` */
  pdrt_use own[PDRT_RECORD_INLINE_USES];
  pdrt_taint taint;
  struct pdrt_region *region; /* where set, the region's record stands for this one */
} pdrt_record;

static inline pdrt_use *pdrt_record_uses(pdrt_record *record) {
  return record->spill ? record->spill : record->own;
}

/* Makes a record whose memory was last used by `track` at `count`. */
static inline pdrt_record pdrt_record_after(pdrt_track *track, uint64_t count) {
  return (pdrt_record){.count = 1, .own = {{track, count, count}}};
}

/* Empties a record that is not shared. */
void pdrt_record_clear(pdrt_record *record);

/* Makes room for `extra` more uses, after which pdrt_record_add cannot fail. Neither locks. */
pdrt_status pdrt_record_reserve(pdrt_record *record, size_t extra);

static inline void pdrt_record_add(pdrt_record *record, pdrt_use use) {
  pdrt_use *uses = pdrt_record_uses(record);
  for (uint32_t i = 0; i < record->count; i++) {
    if (uses[i].track != use.track) continue;
    if (uses[i].last < use.last) uses[i].last = use.last;
    if (uses[i].last_write < use.last_write) uses[i].last_write = use.last_write;
    return;
  }
  uses[record->count++] = use;
}

/* Drops the uses that are known to have finished, and says whether none is left. Does not lock. */
bool pdrt_record_prune(pdrt_record *record);

/* As pdrt_record_prune, but asks the backends first, for a record that no other thread can reach.
 */
bool pdrt_record_poll(pdrt_record *record);

/* Adds all the work that has been submitted to a context so far, to a record that no other thread
 * can reach. */
pdrt_status pdrt_record_add_context(pdrt_record *record, pdrt_timeline *timeline,
                                    const pdrt_context *context);

/* Blocks until no work conflicts with the host's `access`. Unless that overwrites, it then reports
 * a write that a device error dropped, or a fault that the contents depend on. Locks. */
pdrt_status pdrt_record_wait(pdrt_timeline *timeline, pdrt_record *record, pdrt_access access);

/* Whether the contents depend on a check of indices that may yet be reported. Locks. */
bool pdrt_record_is_tainted(pdrt_timeline *timeline, pdrt_record *record);

/* ---- Memory that is known by address (region.c). Both lock. ---- */

/* Joins the record to those of all other shared memory that overlaps this. Does nothing to a record
 * that is shared already, or for 0 bytes. */
pdrt_status pdrt_record_share(pdrt_timeline *timeline, pdrt_record *record, const void *address,
                              size_t bytes);

/* Makes the record stand alone again, with the uses that it shared. Without room for those, it
 * waits for them instead. */
void pdrt_record_unshare(pdrt_timeline *timeline, pdrt_record *record);

/* The record that stands for a shared one. The timeline's mutex is held. */
pdrt_record *pdrt_region_record(struct pdrt_region *region);

static inline pdrt_record *pdrt_record_resolve(pdrt_record *record) {
  return record->region ? pdrt_region_record(record->region) : record;
}

#endif

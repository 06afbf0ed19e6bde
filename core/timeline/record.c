#include "timeline/record.h"

#include <string.h>

#include "base/host_memory.h"

void pdrt_record_clear(pdrt_record *record) {
  pdrt_host_free(record->spill);
  *record = (pdrt_record){0};
}

bool pdrt_record_prune(pdrt_record *record) {
  pdrt_use *uses = pdrt_record_uses(record);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < record->count; i++) {
    if (!pdrt_track_reached(uses[i].track, uses[i].last)) uses[kept++] = uses[i];
  }
  record->count = kept;
  return kept == 0;
}

bool pdrt_record_poll(pdrt_record *record) {
  pdrt_use *uses = pdrt_record_uses(record);
  for (uint32_t i = 0; i < record->count; i++) pdrt_track_poll(uses[i].track, uses[i].last);
  return pdrt_record_prune(record);
}

pdrt_status pdrt_record_reserve(pdrt_record *record, size_t extra) {
  size_t capacity = record->spill ? record->spill_capacity : PDRT_RECORD_INLINE_USES;
  if (record->count + extra > capacity) pdrt_record_prune(record);
  if (record->count + extra <= capacity) return PDRT_OK;

  capacity = 2 * (record->count + extra);
  pdrt_use *spill = PDRT_NEW_ARRAY(pdrt_use, capacity);
  if (!spill) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(spill, pdrt_record_uses(record), record->count * sizeof *spill);
  pdrt_host_free(record->spill);
  record->spill = spill;
  record->spill_capacity = (uint32_t)capacity;
  return PDRT_OK;
}

pdrt_status pdrt_record_add_context(pdrt_record *record, pdrt_timeline *timeline,
                                    const pdrt_context *context) {
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    if (track->context != context) continue;
    PDRT_TRY(pdrt_record_reserve(record, 1));
    pdrt_record_add(record, (pdrt_use){track, track->submitted, 0});
  }
  return PDRT_OK;
}

/* Finds the unfinished conflict on the track of the lowest index from `first_index` on. Going by
 * index visits each track once, so threads that keep adding work cannot prolong a wait for ever. */
static pdrt_use next_conflict(pdrt_record *record, pdrt_access access, size_t first_index) {
  pdrt_use found = {0};
  const pdrt_use *uses = pdrt_record_uses(record);
  for (uint32_t i = 0; i < record->count; i++) {
    pdrt_track *track = uses[i].track;
    uint64_t count = access == PDRT_READ ? uses[i].last_write : uses[i].last;
    if (track->index < first_index || pdrt_track_reached(track, count)) continue;
    if (!found.track || track->index < found.track->index) found = (pdrt_use){track, count, 0};
  }
  return found;
}

static bool has_lost_write(pdrt_record *record) {
  const pdrt_use *uses = pdrt_record_uses(record);
  for (uint32_t i = 0; i < record->count; i++) {
    if (pdrt_track_has_lost(uses[i].track, uses[i].last_write)) return true;
  }
  return false;
}

pdrt_status pdrt_record_wait(pdrt_timeline *timeline, pdrt_record *record, pdrt_access access) {
  pdrt_status status = PDRT_OK;
  pdrt_taint taint;
  bool is_lost;
  for (size_t first_index = 0;;) {
    pthread_mutex_lock(&timeline->mutex);
    pdrt_record *resolved = pdrt_record_resolve(record);
    pdrt_use conflict = next_conflict(resolved, access, first_index);
    taint = pdrt_taint_unsettled(&timeline->faults, resolved->taint);
    is_lost = has_lost_write(resolved);
    pthread_mutex_unlock(&timeline->mutex);
    if (!conflict.track) break;

    pdrt_status waited = pdrt_track_wait(conflict.track, conflict.last);
    if (status == PDRT_OK) status = waited;
    first_index = conflict.track->index + 1;
  }
  if (status != PDRT_OK || access == PDRT_OVERWRITE) return status;
  if (is_lost) {
    return pdrt_fail(PDRT_DEVICE_ERROR,
                     "the device failed, so the contents were perhaps never written");
  }
  return taint.last ? pdrt_faults_report(timeline, (pdrt_fault_filter){.taint = taint}) : PDRT_OK;
}

bool pdrt_record_is_tainted(pdrt_timeline *timeline, pdrt_record *record) {
  pthread_mutex_lock(&timeline->mutex);
  pdrt_taint taint = pdrt_taint_unsettled(&timeline->faults, pdrt_record_resolve(record)->taint);
  pthread_mutex_unlock(&timeline->mutex);
  return taint.last != 0;
}

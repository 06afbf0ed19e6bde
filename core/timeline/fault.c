#include "timeline/fault.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/host_memory.h"
#include "timeline/track.h"

enum { RING_SIZE = 1024 };

static void settle_if_quiet(pdrt_faults *faults) {
  if (!faults->unread && !faults->unreported) faults->settled = faults->last_number;
}

static void note_outcome(pdrt_track *track, const pdrt_check *check, uint64_t position) {
  pdrt_faults *faults = &track->timeline->faults;
  pdrt_checks *checks = &track->checks;
  pdrt_taint numbers = {check->number, check->number};
  pthread_mutex_lock(&track->timeline->mutex);
  if (position != PDRT_IR_NO_FAULT && checks->fault_count < PDRT_MAX_FAULTS) {
    checks->faults[checks->fault_count++] = (pdrt_fault){numbers, check->subject, position};
    faults->unreported++;
  } else if (position != PDRT_IR_NO_FAULT) {
    pdrt_fault *last = &checks->faults[PDRT_MAX_FAULTS - 1];
    last->numbers = pdrt_taint_join(last->numbers, numbers);
  }
  faults->unread--;
  settle_if_quiet(faults);
  pthread_mutex_unlock(&track->timeline->mutex);
}

void pdrt_checks_harvest(pdrt_track *track) {
  pdrt_checks *checks = &track->checks;
  pthread_mutex_lock(&track->mutex);
  for (; checks->begin != checks->end; checks->begin++) {
    size_t slot = checks->begin % RING_SIZE;
    if (!pdrt_track_reached(track, checks->entries[slot].count)) break;
    note_outcome(track, &checks->entries[slot], checks->words[slot]);
  }
  pthread_mutex_unlock(&track->mutex);
}

static pdrt_status create_ring(const pdrt_context *context, pdrt_checks *checks) {
  pdrt_check *entries = PDRT_NEW_ARRAY(pdrt_check, RING_SIZE);
  if (!entries) return PDRT_OUT_OF_HOST_MEMORY;
  void *words;
  pdrt_status status = context->table.allocate(context->handle, PDRT_MEMORY_PINNED,
                                               RING_SIZE * sizeof(uint64_t), &words);
  if (status != PDRT_OK) {
    pdrt_host_free(entries);
    return status;
  }
  checks->entries = entries;
  checks->words = words;
  return PDRT_OK;
}

/* Only the ticket's holder adds checks, so room that it finds or makes stays. */
static pdrt_status make_room(pdrt_track *track) {
  pdrt_checks *checks = &track->checks;
  if (!checks->entries) return create_ring(track->context, checks);
  pthread_mutex_lock(&track->mutex);
  size_t in_flight = checks->end - checks->begin;
  uint64_t oldest = checks->entries[checks->begin % RING_SIZE].count;
  pthread_mutex_unlock(&track->mutex);
  if (in_flight < RING_SIZE / 2) return PDRT_OK;

  if (!pdrt_track_poll(track, oldest) && in_flight == RING_SIZE) {
    PDRT_TRY(pdrt_track_wait(track, oldest));
  }
  pdrt_checks_harvest(track);
  return PDRT_OK;
}

pdrt_status pdrt_checks_add(pdrt_track *track, pdrt_check check, uint64_t **out_word) {
  pdrt_status status = make_room(track);
  if (status != PDRT_OK) {
    note_outcome(track, &check, PDRT_IR_NO_FAULT);
    return status;
  }
  pdrt_checks *checks = &track->checks;
  pthread_mutex_lock(&track->mutex);
  size_t slot = checks->end++ % RING_SIZE;
  checks->entries[slot] = check;
  checks->words[slot] = PDRT_IR_NO_FAULT;
  *out_word = &checks->words[slot];
  pthread_mutex_unlock(&track->mutex);
  return PDRT_OK;
}

static bool overlap(pdrt_taint a, pdrt_taint b) {
  return a.last && b.last && a.first <= b.last && b.first <= a.last;
}

static bool matches(const pdrt_track *track, const pdrt_fault *fault,
                    const pdrt_fault_filter *filter) {
  if (filter->context) return track->context == filter->context;
  if (filter->track) {
    return fault->is_disowned ? track->context == filter->track->context : track == filter->track;
  }
  return overlap(fault->numbers, filter->taint);
}

/* The result has the numbers of both, and the message of the earlier. */
static void fold(pdrt_fault *folded, pdrt_fault fault) {
  pdrt_taint numbers = pdrt_taint_join(folded->numbers, fault.numbers);
  if (numbers.first != folded->numbers.first) *folded = fault;
  folded->numbers = numbers;
}

static void take_from_track(pdrt_track *track, const pdrt_fault_filter *filter, pdrt_fault *taken) {
  pdrt_checks *checks = &track->checks;
  size_t kept = 0;
  for (size_t i = 0; i < checks->fault_count; i++) {
    pdrt_fault fault = checks->faults[i];
    if (matches(track, &fault, filter)) {
      fold(taken, fault);
    } else {
      checks->faults[kept++] = fault;
    }
  }
  track->timeline->faults.unreported -= checks->fault_count - kept;
  checks->fault_count = kept;
}

/* Forgets the faults that match, and gives them folded. The timeline's mutex is held. */
static pdrt_fault take_matches(pdrt_timeline *timeline, pdrt_fault_filter filter) {
  pdrt_faults *faults = &timeline->faults;
  pdrt_fault taken = {0};
  if (overlap(faults->orphan.numbers, filter.taint)) {
    taken = faults->orphan;
    faults->orphan = (pdrt_fault){0};
    faults->unreported--;
  }
  for (pdrt_track *track = timeline->tracks; track && faults->unreported; track = track->next) {
    take_from_track(track, &filter, &taken);
  }
  return taken;
}

pdrt_fault_text pdrt_fault_describe(const pdrt_fault *fault) {
  pdrt_fault_text result;
  snprintf(result.text, sizeof result.text,
           "%s: the id at position %" PRIu64 " is outside [0, %" PRIu64 ")",
           fault->subject.operation, fault->position, fault->subject.height);
  return result;
}

pdrt_status pdrt_faults_report(pdrt_timeline *timeline, pdrt_fault_filter filter) {
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    if (!filter.track || filter.track == track) pdrt_checks_harvest(track);
  }
  pthread_mutex_lock(&timeline->mutex);
  pdrt_fault fault = take_matches(timeline, filter);
  settle_if_quiet(&timeline->faults);
  pthread_mutex_unlock(&timeline->mutex);
  if (!fault.numbers.last) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE, "%s", pdrt_fault_describe(&fault).text);
}

pdrt_fault pdrt_faults_orphan(pdrt_timeline *timeline, const pdrt_context *context) {
  pdrt_faults *faults = &timeline->faults;
  pthread_mutex_lock(&timeline->mutex);
  pdrt_fault fault = take_matches(timeline, (pdrt_fault_filter){.context = context});
  if (fault.numbers.last) {
    faults->unreported += !faults->orphan.numbers.last;
    fold(&faults->orphan, fault);
  }
  pthread_mutex_unlock(&timeline->mutex);
  return fault;
}

void pdrt_faults_drop_orphan(pdrt_timeline *timeline) {
  pthread_mutex_lock(&timeline->mutex);
  const pdrt_track *open = timeline->tracks;
  while (open && !open->context) open = open->next;
  if (!open) take_matches(timeline, (pdrt_fault_filter){.taint = timeline->faults.orphan.numbers});
  settle_if_quiet(&timeline->faults);
  pthread_mutex_unlock(&timeline->mutex);
}

void pdrt_checks_disown(pdrt_checks *checks) {
  for (size_t i = 0; i < checks->fault_count; i++) checks->faults[i].is_disowned = true;
}

void pdrt_checks_close(pdrt_track *track) {
  const pdrt_context *context = track->context;
  pdrt_checks *checks = &track->checks;
  if (!checks->entries) return;
  context->table.free(context->handle, PDRT_MEMORY_PINNED, checks->words,
                      RING_SIZE * sizeof(uint64_t));
  pdrt_host_free(checks->entries);
  checks->entries = NULL;
  checks->words = NULL;
}

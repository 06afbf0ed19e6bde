#include "timeline/ticket.h"

/* Gathers into `conflicts` the unfinished work on other tracks that the claim must follow, and
 * makes room for the claim's own use. */
static pdrt_status prepare_claim(pdrt_track *track, const pdrt_claim *claim,
                                 pdrt_record *conflicts) {
  pdrt_record *record = pdrt_record_resolve(claim->record);
  const pdrt_use *uses = pdrt_record_uses(record);
  bool has_own_use = false;
  for (uint32_t i = 0; i < record->count; i++) {
    uint64_t count = claim->access == PDRT_READ ? uses[i].last_write : uses[i].last;
    if (uses[i].track == track) {
      has_own_use = true;
    } else if (!pdrt_track_reached(uses[i].track, count)) {
      PDRT_TRY(pdrt_record_reserve(conflicts, 1));
      pdrt_record_add(conflicts, (pdrt_use){uses[i].track, count, 0});
    }
  }
  return has_own_use || !record->count ? PDRT_OK : pdrt_record_reserve(record, 1);
}

static void commit_claim(const pdrt_ticket *ticket, const pdrt_claim *claim) {
  pdrt_record *record = pdrt_record_resolve(claim->record);
  if (claim->access == PDRT_READ) {
    pdrt_record_add(record, (pdrt_use){ticket->track, ticket->count, 0});
  } else {
    /* This write follows all the other uses, so whoever follows it follows them. */
    record->count = 1;
    pdrt_record_uses(record)[0] = (pdrt_use){ticket->track, ticket->count, ticket->count};
  }
}

/* What is written depends on the checks of all that is read, and on the submission's own. */
static void spread_taint(const pdrt_faults *faults, const pdrt_claim *claims, size_t claim_count,
                         uint64_t own_check) {
  pdrt_taint taint = {own_check, own_check};
  for (size_t i = 0; i < claim_count; i++) {
    pdrt_record *record = pdrt_record_resolve(claims[i].record);
    record->taint = pdrt_taint_unsettled(faults, record->taint);
    if (claims[i].access != PDRT_OVERWRITE) taint = pdrt_taint_join(taint, record->taint);
  }
  for (size_t i = 0; i < claim_count; i++) {
    if (claims[i].access == PDRT_READ) continue;
    pdrt_record *record = pdrt_record_resolve(claims[i].record);
    /* A region may be larger than the buffer that is overwritten. */
    record->taint = claims[i].record->region ? pdrt_taint_join(record->taint, taint) : taint;
  }
}

/* The timeline's mutex is held. */
static void take(pdrt_track *track, pdrt_ticket *out_ticket) {
  uint64_t count = atomic_load_explicit(&track->submitted, memory_order_relaxed) + 1;
  atomic_store_explicit(&track->submitted, count, memory_order_release);
  *out_ticket = (pdrt_ticket){.track = track, .count = count};
}

/* Follows every conflict even after one has failed, because the records already promise it. */
static pdrt_status follow_conflicts(pdrt_track *track, pdrt_record *conflicts) {
  pdrt_status status = PDRT_OK;
  const pdrt_use *uses = pdrt_record_uses(conflicts);
  for (uint32_t i = 0; i < conflicts->count; i++) {
    pdrt_status followed = pdrt_track_follow(track, uses[i].track, uses[i].last);
    if (status == PDRT_OK) status = followed;
  }
  pdrt_record_clear(conflicts);
  return status;
}

pdrt_status pdrt_ticket_begin(pdrt_track *track, const pdrt_claim *claims, size_t claim_count,
                              const pdrt_check_subject *subject, pdrt_ticket *out_ticket) {
  pdrt_timeline *timeline = track->timeline;
  pdrt_faults *faults = &timeline->faults;
  pdrt_record conflicts = {0};

  pthread_mutex_lock(&timeline->mutex);
  for (size_t i = 0; i < claim_count; i++) {
    pdrt_status status = prepare_claim(track, &claims[i], &conflicts);
    if (status != PDRT_OK) {
      pthread_mutex_unlock(&timeline->mutex);
      pdrt_record_clear(&conflicts);
      return status;
    }
  }
  take(track, out_ticket);
  for (size_t i = 0; i < claim_count; i++) commit_claim(out_ticket, &claims[i]);
  uint64_t check = subject ? pdrt_faults_number(faults) : 0;
  if (faults->settled != faults->last_number) spread_taint(faults, claims, claim_count, check);
  pthread_mutex_unlock(&timeline->mutex);

  pdrt_track_await_issued(track, out_ticket->count - 1);
  pdrt_status status = conflicts.count ? follow_conflicts(track, &conflicts) : PDRT_OK;
  if (subject) {
    pdrt_check entry = {check, out_ticket->count, *subject};
    pdrt_status added = pdrt_checks_add(track, entry, &out_ticket->fault);
    if (status == PDRT_OK) status = added;
  }
  if (status != PDRT_OK) pdrt_ticket_end(out_ticket);
  return status;
}

void pdrt_ticket_begin_plain(pdrt_track *track, pdrt_ticket *out_ticket) {
  pthread_mutex_lock(&track->timeline->mutex);
  take(track, out_ticket);
  pthread_mutex_unlock(&track->timeline->mutex);
  pdrt_track_await_issued(track, out_ticket->count - 1);
}

void pdrt_ticket_end(const pdrt_ticket *ticket) {
  pdrt_track *track = ticket->track;
  pdrt_timeline *timeline = track->timeline;
  if (atomic_load_explicit(&track->is_inline, memory_order_relaxed)) {
    atomic_store_explicit(&track->completed, ticket->count, memory_order_release);
    if (ticket->fault) pdrt_checks_harvest(track);
  }
  atomic_store(&track->issued, ticket->count);
  if (atomic_load(&timeline->sleepers)) {
    pthread_mutex_lock(&timeline->mutex);
    pthread_cond_broadcast(&timeline->ticket_ended);
    pthread_mutex_unlock(&timeline->mutex);
  }
}

uint64_t pdrt_track_now(pdrt_track *track) {
  if (atomic_load_explicit(&track->is_inline, memory_order_relaxed)) return 0;
  if (!atomic_load_explicit(&track->is_shared, memory_order_relaxed)) return track->submitted;

  /* The host may have queued work since the last marker, so this needs a count that none covers.
   * A stream that has been released can have been given no more. */
  pdrt_ticket ticket = {0};
  pthread_mutex_lock(&track->timeline->mutex);
  if (track->state == PDRT_TRACK_OPEN) take(track, &ticket);
  pthread_mutex_unlock(&track->timeline->mutex);
  if (!ticket.track) return track->submitted;
  pdrt_track_await_issued(track, ticket.count - 1);
  pdrt_ticket_end(&ticket);
  return ticket.count;
}

/* Ids out of range. A kernel finds one long after the call that queued it has returned, so each
 * submission that indexes makes a numbered check, records carry the numbers that their contents
 * depend on, and the next wait or dependent read reports a check that failed. */
#ifndef PDRT_TIMELINE_FAULT_H
#define PDRT_TIMELINE_FAULT_H

#include "plugin/context.h"

struct pdrt_timeline;
struct pdrt_track;

/* A range of check numbers, which start at 1. A range rather than a set keeps joining free; at
 * worst a read reports a neighbouring fault that the next wait would have. */
typedef struct pdrt_taint {
  uint64_t first, last;
} pdrt_taint;

/* What a check's message says. */
typedef struct pdrt_check_subject {
  const char *operation; /* static text */
  uint64_t height;
} pdrt_check_subject;

typedef struct pdrt_check {
  uint64_t number;
  uint64_t count; /* of its submission */
  pdrt_check_subject subject;
} pdrt_check;

typedef struct pdrt_fault {
  pdrt_taint numbers;
  pdrt_check_subject subject;
  uint64_t position;
  bool is_disowned; /* its stream is gone */
} pdrt_fault;

enum { PDRT_MAX_FAULTS = 16 };

/* A track's checks. */
typedef struct pdrt_checks {
  /* Those whose outcome has not been read yet: a ring. */
  pdrt_check *entries;
  uint64_t *words; /* in pinned memory, for kernels to write */
  size_t begin, end;

  /* Those that failed and have not been reported; further ones are folded into the last. The
   * timeline's mutex guards these two. */
  pdrt_fault faults[PDRT_MAX_FAULTS];
  size_t fault_count;
} pdrt_checks;

typedef struct pdrt_faults {
  uint64_t last_number;
  uint64_t settled;  /* checks up to this one have passed or been reported */
  size_t unread;     /* checks whose outcome has not been read */
  size_t unreported; /* faults, on all tracks and below */
  /* Those of closed devices, folded into one, for what was copied to a device that is still open.
   * Its numbers are 0 if there is none. */
  pdrt_fault orphan;
} pdrt_faults;

static inline pdrt_taint pdrt_taint_join(pdrt_taint a, pdrt_taint b) {
  if (!a.last || !b.last) return a.last ? a : b;
  return (pdrt_taint){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

static inline pdrt_taint pdrt_taint_unsettled(const pdrt_faults *faults, pdrt_taint taint) {
  return taint.last > faults->settled ? taint : (pdrt_taint){0};
}

/* Numbers a new check. The timeline's mutex is held. */
static inline uint64_t pdrt_faults_number(pdrt_faults *faults) {
  faults->unread++;
  return ++faults->last_number;
}

/* For the holder of the track's ticket: gives the word that the check's kernels write to. If too
 * many checks are in flight it waits for them. On failure the check counts as passed. */
pdrt_status pdrt_checks_add(struct pdrt_track *track, pdrt_check check, uint64_t **out_word);

/* Reads the outcome of the checks whose work has finished. */
void pdrt_checks_harvest(struct pdrt_track *track);

/* Frees the ring of a retired track. */
void pdrt_checks_close(struct pdrt_track *track);

/* Exactly one field is set. */
typedef struct pdrt_fault_filter {
  pdrt_taint taint;
  const struct pdrt_track *track;
  const pdrt_context *context;
} pdrt_fault_filter;

/* Fails with the earliest fault that matches, and forgets all that do. */
pdrt_status pdrt_faults_report(struct pdrt_timeline *timeline, pdrt_fault_filter filter);

/* Leaves the faults of a context whose tracks have retired to reads on other contexts. Gives the
 * earliest, or zeros. */
pdrt_fault pdrt_faults_orphan(struct pdrt_timeline *timeline, const pdrt_context *context);

/* Forgets those, if no context is left to read anything. */
void pdrt_faults_drop_orphan(struct pdrt_timeline *timeline);

typedef struct pdrt_fault_text {
  char text[128];
} pdrt_fault_text;

pdrt_fault_text pdrt_fault_describe(const pdrt_fault *fault);

/* Leaves the faults of a track's last stream to any wait on its device. The timeline's mutex is
 * held. */
void pdrt_checks_disown(pdrt_checks *checks);

#endif

/* One launch on the device, compared with the reference: every element, every byte that it must
 * leave alone, and the fault word. */
#ifndef PDRT_CHECK_TRIAL_H
#define PDRT_CHECK_TRIAL_H

#include "placement.h"
#include "subject.h"

typedef struct check_trial {
  uint64_t rows, columns;
  check_layout layout;
  const uint64_t *scalars; /* NULL draws them from sample_any */

  uint64_t height;      /* of operands that are indexed */
  unsigned bad_indices; /* as in sample_place */
  bool without_fault_word;
  uint64_t earlier_fault; /* what the fault word starts as; 0 stands for PDRT_IR_NO_FAULT */

  uint64_t segment_rows; /* or else: */
  uint64_t segment_count;
  const int64_t *segment_offsets;

  uint32_t stream_flags;
  uint32_t threads; /* where the backend has host threads; 0 leaves the default */
  bool odd_float_mode;
} check_trial;

void trial_run(check_probe *owner, const check_subject *subject, check_trial trial);

/* Runs it once in each layout that comes before `end`. */
void trial_run_layouts(check_probe *probe, const check_subject *subject, check_trial trial,
                       check_layout end);

#endif

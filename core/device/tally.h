/* What one profiler has added up. All zeros is an empty tally. Not thread-safe. */
#ifndef PDRT_DEVICE_TALLY_H
#define PDRT_DEVICE_TALLY_H

#include <pdrt/profiler.h>

typedef struct pdrt_tally {
  bool counts_operations;
  pdrt_cost cost;
  struct pdrt_tally_row *rows;
  bool has_lost_rows;             /* for want of host memory */
  struct pdrt_tally *prev, *next; /* among those attached to a monitor */
} pdrt_tally;

/* Adds to the row with the same step, kind and writes, whose unused bytes are zero. */
void pdrt_tally_add(pdrt_tally *tally, const pdrt_operation_cost *operation);
void pdrt_tally_note_memory(pdrt_tally *tally, size_t live, size_t reserved);
void pdrt_tally_clear(pdrt_tally *tally);

/* Gives a copy of the rows, slowest first, for pdrt_host_free. */
pdrt_status pdrt_tally_list(const pdrt_tally *tally, pdrt_operation_cost **out_operations,
                            size_t *out_count);

typedef struct pdrt_operation_name {
  char text[sizeof(pdrt_operation_cost) + 8];
} pdrt_operation_name;

/* Such as "3: matmul -> h", or for an immediate call "matmul". */
pdrt_operation_name pdrt_operation_name_of(const pdrt_operation_cost *operation);

#endif

/* Where the elements of a kernel's operands lie. */
#ifndef PDRT_CHECK_PLACEMENT_H
#define PDRT_CHECK_PLACEMENT_H

#include "arena.h"

typedef enum check_layout {
  LAYOUT_DENSE,
  LAYOUT_UNALIGNED, /* dense, but aligned to the element and no further */
  LAYOUT_PADDED,    /* with a gap after each row */
  LAYOUT_SPREAD,    /* with a gap after each element */
  LAYOUT_TRANSPOSED,
  LAYOUT_ROWS_REVERSED,
  LAYOUT_REVERSED,
  LAYOUT_MIXED, /* each operand has one of the above */
  /* With a row or column stride of 0 on operands that are only read; and any of all these. */
  LAYOUT_ONE_ROW,
  LAYOUT_ONE_COLUMN,
  LAYOUT_MIXED_BROADCAST,
  LAYOUT_COUNT
} check_layout;

const char *layout_name(check_layout layout);

typedef struct placement {
  pdrt_type stored;
  uint64_t rows, columns; /* that the kernel may touch */
  bool written;
  size_t origin; /* the offset in the arena of element (0, 0) */
  int64_t row_stride, column_stride;
} placement;

/* Sets the last three fields from the others, and adds a region to the arena. */
void placement_choose(placement *place, check_layout layout, check_arena *arena, uint64_t *random);

size_t placement_offset(const placement *place, uint64_t row, uint64_t column);

#endif

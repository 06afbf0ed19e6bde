/* How a launch is spread over threads. Each schedule is printed as a kernel of its own. */
#ifndef PDRT_GPU_PRINTER_SCHEDULE_H
#define PDRT_GPU_PRINTER_SCHEDULE_H

#include "gpu/printer/code.h"
#include "gpu/text.h"

typedef enum gpu_layout {
  GPU_ELEMENTS,       /* threads are laid over the grid, and none needs another */
  GPU_ROW_THREAD,     /* a thread takes a row of up to 32 columns, in order */
  GPU_ROW_WARP,       /* a warp takes a row of up to one chunk; its threads are the lanes */
  GPU_ROW_BLOCK,      /* a block takes a longer row; its warps take the chunks in turn */
  GPU_SEGMENT_THREAD, /* a thread takes one column of a segment of up to 32 rows, in order */
  GPU_SEGMENT_TILE    /* a block takes 8 columns of any other segment, with 32 lanes for each */
} gpu_layout;

typedef struct gpu_schedule {
  uint8_t layout;  /* gpu_layout */
  uint8_t width;   /* elements in a thread's batch, which are all loaded before any is used */
  bool contiguous; /* batched accesses have a column stride of 1; GPU_ELEMENTS then moves packs */
  bool holds_row;  /* one batch covers the row, so values stay in registers between passes */
} gpu_schedule;

void gpu_print_kernel(gpu_text *text, const gpu_code *code, gpu_schedule schedule);

#endif

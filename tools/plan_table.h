/* Buffers in MiniMalloc's CSV format. */
#ifndef PDRT_TOOLS_PLAN_TABLE_H
#define PDRT_TOOLS_PLAN_TABLE_H

#include <pdrt/packing.h>
#include <stdio.h>

typedef struct plan_label {
  char *id;
  size_t line;
  int64_t hint; /* negative for none */
} plan_label;

typedef struct plan_table {
  pdrt_packing_buffer *buffers;
  plan_label *labels;
  size_t count, capacity;
  uint64_t total_bytes;
} plan_table;

/* Fills a zeroed table, which is to be freed whether or not this fails. Every buffer is valid, and
 * no two have the same id. */
pdrt_status plan_table_read(const char *path, plan_table *table);

void plan_table_write(const plan_table *table, const uint64_t *offsets, FILE *stream);
void plan_table_free(plan_table *table);

#endif

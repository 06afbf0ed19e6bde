#include "device/tally.h"

#include <stdio.h>

#include "base/hash_table.h"

#define KEY_BYTES offsetof(pdrt_operation_cost, calls)

typedef struct pdrt_tally_row {
  pdrt_operation_cost total;
  UT_hash_handle hh;
} pdrt_tally_row;

static bool add_row(pdrt_tally *tally, const pdrt_operation_cost *operation) {
  pdrt_tally_row *row = PDRT_NEW(pdrt_tally_row);
  if (!row) return false;
  row->total = *operation;
  HASH_ADD(hh, tally->rows, total, KEY_BYTES, row);
  if (PDRT_HASH_ADDED(row)) return true;
  pdrt_host_free(row);
  return false;
}

void pdrt_tally_add(pdrt_tally *tally, const pdrt_operation_cost *operation) {
  pdrt_tally_row *row;
  HASH_FIND(hh, tally->rows, operation, KEY_BYTES, row);
  if (!row) {
    tally->has_lost_rows |= !add_row(tally, operation);
    return;
  }
  row->total.calls += operation->calls;
  row->total.bytes += operation->bytes;
  row->total.milliseconds += operation->milliseconds;
}

void pdrt_tally_note_memory(pdrt_tally *tally, size_t live, size_t reserved) {
  pdrt_cost *cost = &tally->cost;
  cost->live = live;
  cost->reserved = reserved;
  if (live > cost->peak_live) cost->peak_live = live;
  if (reserved > cost->peak_reserved) cost->peak_reserved = reserved;
}

void pdrt_tally_clear(pdrt_tally *tally) {
  pdrt_tally_row *row = tally->rows;
  HASH_CLEAR(hh, tally->rows);
  while (row) {
    pdrt_tally_row *next = row->hh.next;
    pdrt_host_free(row);
    row = next;
  }
  tally->cost = (pdrt_cost){0};
  tally->has_lost_rows = false;
}

static int compare_slowest_first(const void *first, const void *second) {
  const pdrt_operation_cost *a = first;
  const pdrt_operation_cost *b = second;
  if (a->milliseconds == b->milliseconds) return memcmp(a, b, KEY_BYTES);
  return a->milliseconds > b->milliseconds ? -1 : 1;
}

pdrt_status pdrt_tally_list(const pdrt_tally *tally, pdrt_operation_cost **out_operations,
                            size_t *out_count) {
  if (tally->has_lost_rows) {
    return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY,
                     "the profiler had no room to count some operations; reset it");
  }
  pdrt_operation_cost *operations = PDRT_NEW_ARRAY(pdrt_operation_cost, HASH_COUNT(tally->rows));
  if (!operations) return PDRT_OUT_OF_HOST_MEMORY;
  size_t count = 0;
  for (const pdrt_tally_row *row = tally->rows; row; row = row->hh.next) {
    operations[count++] = row->total;
  }
  qsort(operations, count, sizeof *operations, compare_slowest_first);
  *out_operations = operations;
  *out_count = count;
  return PDRT_OK;
}

pdrt_operation_name pdrt_operation_name_of(const pdrt_operation_cost *operation) {
  pdrt_operation_name name;
  if (operation->step) {
    snprintf(name.text, sizeof name.text, "%zu: %s%s%s", operation->step, operation->kind,
             operation->writes[0] ? " -> " : "", operation->writes);
  } else {
    memcpy(name.text, operation->kind, sizeof operation->kind);
  }
  return name;
}

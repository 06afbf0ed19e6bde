#include "memory/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/host_memory.h"
#include "base/text.h"

enum { OWNERS_IN_MESSAGE = 5 };

/* ---- Statistics ---- */

static size_t largest_on_shelf(const pdrt_shelf *shelf) {
  if (!shelf || !shelf->filled_words) return 0;
  int word = 63 - __builtin_clzll(shelf->filled_words);
  int bin = 64 * word + 63 - __builtin_clzll(shelf->filled_bins[word]);
  size_t largest = 0;
  for (const pdrt_block *block = shelf->bins[bin]; block; block = block->next) {
    if (block->size > largest) largest = block->size;
  }
  return largest;
}

pdrt_memory_statistics pdrt_report_statistics(pdrt_heap *heap) {
  (void)pdrt_heap_follow_work(heap, false);
  pdrt_latch_lock(&heap->latch);
  pdrt_heap_settle(heap);
  pdrt_memory_statistics statistics = heap->counts;
  statistics.largest_hole = largest_on_shelf(&heap->idle);
  for (size_t i = 0; i < heap->shelf_capacity; i++) {
    size_t largest = largest_on_shelf(heap->shelves[i]);
    if (largest > statistics.largest_hole) statistics.largest_hole = largest;
  }
  pdrt_latch_unlock(&heap->latch);
  return statistics;
}

void pdrt_report_reset_peaks(pdrt_heap *heap) {
  pdrt_memory_statistics *counts = &heap->counts;
  pdrt_latch_lock(&heap->latch);
  counts->peak_live = counts->live;
  counts->peak_pending = counts->pending;
  counts->peak_cached = counts->cached;
  counts->peak_padding = counts->padding;
  counts->peak_reserved = counts->reserved;
  pdrt_latch_unlock(&heap->latch);
}

/* ---- Owners ---- */

static int compare_names(const void *a, const void *b) {
  return strcmp(((const pdrt_memory_owner *)a)->name, ((const pdrt_memory_owner *)b)->name);
}

static int compare_largest_first(const void *a, const void *b) {
  size_t a_bytes = ((const pdrt_memory_owner *)a)->bytes;
  size_t b_bytes = ((const pdrt_memory_owner *)b)->bytes;
  if (a_bytes == b_bytes) return compare_names(a, b);
  return a_bytes > b_bytes ? -1 : 1;
}

/* One entry for each live block, or NULL for want of host memory. */
static pdrt_memory_owner *list_live_blocks(pdrt_heap *heap, size_t *out_count) {
  size_t count = 0;
  pdrt_latch_lock(&heap->latch);
  pdrt_memory_owner *list = PDRT_NEW_ARRAY(pdrt_memory_owner, heap->counts.live_blocks);
  for (const pdrt_block *block = NULL; list && (block = pdrt_heap_next_block(heap, block));) {
    if (block->state != PDRT_BLOCK_LIVE) continue;
    list[count] = (pdrt_memory_owner){.bytes = block->buffer.bytes, .blocks = 1};
    memcpy(list[count++].name, block->owner, strlen(block->owner));
  }
  pdrt_latch_unlock(&heap->latch);
  *out_count = count;
  return list;
}

pdrt_status pdrt_report_owners(pdrt_heap *heap, pdrt_memory_owner *owners, size_t capacity,
                               size_t *out_count) {
  size_t block_count, count = 0;
  pdrt_memory_owner *list = list_live_blocks(heap, &block_count);
  if (!list) return PDRT_OUT_OF_HOST_MEMORY;
  qsort(list, block_count, sizeof *list, compare_names);
  for (size_t i = 0; i < block_count; i++) {
    if (count && compare_names(&list[count - 1], &list[i]) == 0) {
      list[count - 1].bytes += list[i].bytes;
      list[count - 1].blocks++;
    } else {
      list[count++] = list[i];
    }
  }
  qsort(list, count, sizeof *list, compare_largest_first);
  for (size_t i = 0; i < count && i < capacity; i++) owners[i] = list[i];
  pdrt_host_free(list);
  *out_count = count;
  return PDRT_OK;
}

/* ---- The log ---- */

static pdrt_status log_live_blocks(pdrt_heap *heap, pdrt_recorder *recorder) {
  if (heap->recorder) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "the allocator of %s is recording already",
                     heap->context->label);
  }
  for (pdrt_block *block = NULL; (block = pdrt_heap_next_block(heap, block));) {
    if (block->state != PDRT_BLOCK_LIVE) continue;
    PDRT_TRY(pdrt_recorder_reserve(recorder));
    block->log_entry = pdrt_recorder_begin(recorder, block->buffer.bytes);
  }
  heap->recorder = recorder;
  return PDRT_OK;
}

pdrt_status pdrt_report_start_log(pdrt_heap *heap) {
  pdrt_recorder *recorder;
  PDRT_TRY(pdrt_recorder_create(&recorder));
  pdrt_latch_lock(&heap->latch);
  pdrt_status status = log_live_blocks(heap, recorder);
  pdrt_latch_unlock(&heap->latch);
  if (status != PDRT_OK) pdrt_recorder_destroy(recorder);
  return status;
}

/* The file is written from a copy, so that allocations do not wait for the disk. */
pdrt_status pdrt_report_stop_log(pdrt_heap *heap, const char *path) {
  pdrt_status status = PDRT_OK;
  pdrt_recorder *copy = NULL;
  pdrt_latch_lock(&heap->latch);
  if (!heap->recorder) {
    status = pdrt_fail(PDRT_INVALID_ARGUMENT, "the allocator of %s is not recording",
                       heap->context->label);
  } else if (path) {
    status = pdrt_recorder_copy(heap->recorder, &copy);
  }
  pdrt_latch_unlock(&heap->latch);
  if (copy) status = pdrt_recorder_write(copy, path);
  pdrt_recorder_destroy(copy);
  PDRT_TRY(status);

  pdrt_latch_lock(&heap->latch);
  pdrt_recorder_destroy(heap->recorder);
  heap->recorder = NULL;
  pdrt_latch_unlock(&heap->latch);
  return PDRT_OK;
}

static void log_refusal(pdrt_heap *heap, size_t bytes) {
  pdrt_latch_lock(&heap->latch);
  pdrt_recorder *recorder = heap->recorder;
  if (recorder && bytes <= PDRT_HEAP_MAX_BYTES && pdrt_recorder_reserve(recorder) == PDRT_OK) {
    pdrt_recorder_end(recorder, pdrt_recorder_begin(recorder, bytes));
  }
  pdrt_latch_unlock(&heap->latch);
}

/* ---- Explanations ---- */

static void print_bytes(pdrt_text *text, const char *before, size_t bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) {
    pdrt_text_print(text, "%s%zu B", before, bytes);
    return;
  }
  int unit = (63 - __builtin_clzll(bytes)) / 10;
  double value = (double)bytes / (double)(UINT64_C(1) << 10 * unit);
  pdrt_text_print(text, "%s%.4g %s", before, value, units[unit - 1]);
}

static void print_owners(pdrt_text *text, pdrt_heap *heap) {
  pdrt_memory_owner owners[OWNERS_IN_MESSAGE];
  size_t count;
  if (pdrt_report_owners(heap, owners, OWNERS_IN_MESSAGE, &count) != PDRT_OK) return;
  for (size_t i = 0; i < count && i < OWNERS_IN_MESSAGE; i++) {
    const pdrt_memory_owner *owner = &owners[i];
    pdrt_text_print(text, "%s", i ? ", " : "; largest owners: ");
    pdrt_text_print(text, owner->name[0] ? "'%s'" : "unnamed%s", owner->name);
    print_bytes(text, " ", owner->bytes);
    if (owner->blocks > 1) pdrt_text_print(text, " in %zu blocks", owner->blocks);
  }
  if (count > OWNERS_IN_MESSAGE) pdrt_text_print(text, " and %zu more", count - OWNERS_IN_MESSAGE);
}

/* The sum is in bytes, so that it adds up exactly. */
static pdrt_status fail_with_accounts(pdrt_text *text, pdrt_heap *heap,
                                      const pdrt_memory_statistics *now) {
  pdrt_text_print(text, "; live %zu + pending %zu + cached %zu + padding %zu = reserved %zu bytes",
                  now->live, now->pending, now->cached, now->padding, now->reserved);
  print_bytes(text, " (", now->reserved);
  print_bytes(text, "); largest hole ", now->largest_hole);
  print_owners(text, heap);
  return pdrt_fail(PDRT_OUT_OF_MEMORY, "%s", text->buffer);
}

static void print_obstacle(pdrt_text *text, const pdrt_heap *heap, size_t bytes,
                           const pdrt_memory_statistics *now) {
  if (now->limit == SIZE_MAX) {
    pdrt_text_print(text, ": there is no limit, but the backend has no room");
  } else if (bytes <= now->limit - now->reserved) {
    print_bytes(text, ": the limit is ", now->limit);
    pdrt_text_print(text, ", but the backend has no room");
  } else {
    print_bytes(text, ": it would pass the limit of ", now->limit);
    if (bytes <= now->limit - now->live) pdrt_text_print(text, ", because of fragmentation");
    return;
  }
  if (heap->kind == PDRT_MEMORY_DEVICE && heap->context->info.memory_bytes) {
    print_bytes(text, " in its ", heap->context->info.memory_bytes);
  }
}

pdrt_status pdrt_report_refusal(pdrt_heap *heap, const pdrt_request *request) {
  log_refusal(heap, request->bytes);
  pdrt_memory_statistics now = pdrt_report_statistics(heap);
  char message[PDRT_ERROR_CAPACITY];
  pdrt_text text = pdrt_text_start(message, sizeof message);
  pdrt_text_print(&text, "out of %smemory on %s: cannot allocate %zu bytes",
                  heap->kind == PDRT_MEMORY_PINNED ? "pinned " : "", heap->context->label,
                  request->bytes);
  print_bytes(&text, " (", request->bytes);
  pdrt_text_print(&text, ")");
  if (request->owner) pdrt_text_print(&text, " for '%.200s'", request->owner);
  print_obstacle(&text, heap, request->bytes, &now);
  return fail_with_accounts(&text, heap, &now);
}

pdrt_status pdrt_report_low_limit(pdrt_heap *heap, size_t limit) {
  pdrt_memory_statistics now = pdrt_report_statistics(heap);
  char message[PDRT_ERROR_CAPACITY];
  pdrt_text text = pdrt_text_start(message, sizeof message);
  pdrt_text_print(&text, "cannot limit %s to %zu bytes, since more is in use", heap->context->label,
                  limit);
  return fail_with_accounts(&text, heap, &now);
}

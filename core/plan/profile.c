/* The profile is row 0 of a table whose row k stands for runs of 2^k sections. An item marks two
 * runs that together cover it, and the marks are then handed down, so long items cost no more than
 * short. */
#include "plan/profile.h"

static int row_for(int32_t sections) {
  return 31 - __builtin_clz((unsigned)sections);
}

int64_t *pdrt_profile_create(const pdrt_problem *problem, pdrt_workspace *workspace) {
  size_t rows = (size_t)row_for(problem->section_count) + 1;
  return PDRT_WORK_ARRAY(workspace, int64_t, rows * (size_t)problem->section_count);
}

static void mark(int64_t *table, size_t stride, int32_t begin, int32_t end, int64_t bound) {
  int row = row_for(end - begin);
  int64_t *runs = table + (size_t)row * stride;
  runs[begin] = pdrt_smaller(runs[begin], bound);
  runs[end - (1 << row)] = pdrt_smaller(runs[end - (1 << row)], bound);
}

static void mark_items(int64_t *table, pdrt_partial *partial, int32_t count) {
  const pdrt_problem *problem = partial->problem;
  size_t stride = (size_t)problem->section_count;
  const pdrt_partial_slot *slots = &partial->slots[partial->placed];
  for (int32_t i = 0; i < count; i++) {
    if (!problem->has_gaps) {
      mark(table, stride, slots[i].span.begin, slots[i].span.end, slots[i].bound);
      continue;
    }
    const pdrt_item *item = &problem->items[slots[i].item];
    const pdrt_piece *pieces = &problem->pieces[item->first_piece];
    for (int32_t j = 0; j < item->piece_count; j++) {
      mark(table, stride, pieces[j].begin, pieces[j].end, slots[i].bound);
    }
    partial->steps += 2 * (uint64_t)item->piece_count;
  }
}

static void fill(int64_t *table, pdrt_partial *partial, pdrt_group group) {
  size_t stride = (size_t)partial->problem->section_count;
  int32_t begin = group.span.begin, end = group.span.end;
  int top = row_for(end - begin);
  for (int row = 0; row <= top; row++) {
    int64_t *runs = table + (size_t)row * stride;
    for (int32_t start = begin; start <= end - (1 << row); start++) runs[start] = INT64_MAX;
  }
  mark_items(table, partial, group.count);
  for (int row = top; row; row--) {
    int64_t *runs = table + (size_t)row * stride, *halves = runs - stride;
    int32_t half = 1 << (row - 1);
    for (int32_t start = begin; start <= end - 2 * half; start++) {
      halves[start] = pdrt_smaller(halves[start], runs[start]);
      halves[start + half] = pdrt_smaller(halves[start + half], runs[start]);
    }
  }
  partial->steps += 3 * (uint64_t)group.count + (uint64_t)(end - begin) * (uint64_t)(top + 1);
}

int32_t pdrt_profile_update(int64_t *profile, pdrt_partial *partial, pdrt_group group,
                            int64_t capacity) {
  fill(profile, partial, group);
  int32_t worst = -1;
  int64_t highest = capacity + partial->problem->padding;
  for (int32_t section = group.span.begin; section < group.span.end; section++) {
    int64_t bytes = partial->unplaced_bytes[section];
    if (!bytes || profile[section] <= highest - bytes) continue;
    highest = profile[section] + bytes;
    worst = section;
  }
  return worst;
}

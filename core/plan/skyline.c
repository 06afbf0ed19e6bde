#include "plan/skyline.h"

/* Raises the ground over the pinned items' whole spans, through a segment tree whose leaves are the
 * second half of `tree`. */
static void cover_pins(const pdrt_problem *problem, int64_t *tree) {
  size_t sections = (size_t)problem->section_count;
  for (int32_t i = 0; i < problem->item_count; i++) {
    const pdrt_item *item = &problem->items[i];
    if (item->pin == PDRT_NOT_PINNED) continue;
    int64_t top = item->pin + item->size;
    size_t left = sections + (size_t)item->begin, right = sections + (size_t)item->end;
    for (; left < right; left = (left + 1) / 2, right /= 2) {
      if (left % 2) tree[left] = pdrt_larger(tree[left], top);
      if (right % 2) tree[right - 1] = pdrt_larger(tree[right - 1], top);
    }
  }
  for (size_t node = 2; node < 2 * sections; node++) {
    tree[node] = pdrt_larger(tree[node], tree[node / 2]);
  }
}

pdrt_status pdrt_skyline_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_skyline *out_skyline) {
  pdrt_skyline skyline = {.problem = problem};
  size_t sections = (size_t)problem->section_count;
  skyline.ledges = PDRT_WORK_ARRAY(workspace, pdrt_ledge, sections + 1);
  int64_t *tree = problem->has_pins ? PDRT_WORK_ARRAY(workspace, int64_t, 2 * sections) : NULL;
  PDRT_TRY(pdrt_span_index_create(problem, scratch, workspace, &skyline.index));
  if (tree) {
    cover_pins(problem, tree);
    skyline.ground = tree + sections;
  }
  *out_skyline = skyline;
  return PDRT_OK;
}

/* One more ledge, of endless height, stands for the walls on both sides. */
static void lay_ground(pdrt_skyline *skyline) {
  int32_t wall = skyline->problem->section_count, previous = wall;
  const int64_t *ground = skyline->ground;
  for (int32_t begin = 0, end; begin < wall; previous = begin, begin = end) {
    end = ground ? begin + 1 : wall;
    while (end < wall && ground[end] == ground[begin]) end++;
    skyline->ledges[begin] = (pdrt_ledge){ground ? ground[begin] : 0, previous, end};
  }
  skyline->ledges[wall] = (pdrt_ledge){INT64_MAX, previous, wall};
}

static void split(pdrt_ledge *ledges, int32_t ledge, int32_t section) {
  ledges[section] = (pdrt_ledge){ledges[ledge].height, ledge, ledges[ledge].end};
  ledges[ledges[ledge].end].previous = section;
  ledges[ledge].end = section;
}

static void join_next(pdrt_ledge *ledges, int32_t ledge) {
  ledges[ledge].end = ledges[ledges[ledge].end].end;
  ledges[ledges[ledge].end].previous = ledge;
}

/* Returns the ledge that it has become part of. */
static int32_t raise_ledge(pdrt_ledge *ledges, int32_t ledge, int64_t height) {
  ledges[ledge].height = height;
  if (ledges[ledges[ledge].end].height == height) join_next(ledges, ledge);
  int32_t previous = ledges[ledge].previous;
  if (ledges[previous].height != height) return ledge;
  join_next(ledges, previous);
  return previous;
}

/* A valley's neighbours cannot change before it does, so the order in which valleys are filled does
 * not alter the plan. Walking downhill to the nearest needs no heap and stays in the cache. */
bool pdrt_skyline_pack(pdrt_skyline *skyline, const pdrt_keyed *order, int64_t ceiling,
                       int64_t *out_offsets) {
  const pdrt_problem *problem = skyline->problem;
  pdrt_ledge *ledges = skyline->ledges;
  for (int32_t i = 0; i < problem->item_count; i++) out_offsets[i] = problem->items[i].pin;
  lay_ground(skyline);
  int32_t here = 0;
  for (int32_t unplaced = pdrt_span_index_fill(&skyline->index, order); unplaced;) {
    pdrt_ledge ledge = ledges[here];
    int64_t left = ledges[ledge.previous].height, right = ledges[ledge.end].height;
    if (left < ledge.height || right < ledge.height) {
      here = left < ledge.height ? ledge.previous : ledge.end;
      continue;
    }
    const pdrt_ranked_span *span = pdrt_span_index_take(&skyline->index, here, ledge.end);
    if (!span) {
      here = raise_ledge(ledges, here, pdrt_smaller(left, right));
      continue;
    }
    const pdrt_item *item = &problem->items[span->item];
    int64_t offset = pdrt_align_up(ledge.height, item->alignment);
    if (offset + item->size > ceiling) return false;
    out_offsets[span->item] = offset;
    unplaced--;
    if (span->end < ledge.end) split(ledges, here, span->end);
    if (span->begin > here) split(ledges, here, span->begin);
    here = raise_ledge(ledges, span->begin, offset + item->size);
  }
  return true;
}

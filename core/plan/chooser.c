#include "plan/chooser.h"

#include <string.h>

enum {
  ONE_FAILURE = 64, /* blame is in fractions of it, so that it can fade */
  MOST_BLAME = 1 << 24,
  RANK_BY_BLAME = PDRT_RANKING_COUNT,
  RESTARTS_PER_LOOSE_FIT = 11,
  SLACK_SCALE = 1024
};

pdrt_status pdrt_chooser_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_chooser *out_chooser) {
  pdrt_chooser chooser = {problem};
  for (int i = 0; i < PDRT_RANKING_COUNT; i++) {
    chooser.ranks[i] = PDRT_WORK_ARRAY(workspace, int32_t, problem->item_count);
  }
  chooser.section_blame = PDRT_WORK_ARRAY(workspace, uint32_t, problem->section_count);
  chooser.item_blame = PDRT_WORK_ARRAY(workspace, uint32_t, problem->item_count);
  chooser.candidates = PDRT_WORK_ARRAY(workspace, int32_t, problem->item_count);
  chooser.candidate_edges = PDRT_WORK_ARRAY(workspace, int32_t, problem->section_count + 1);
  if (workspace->failed) return PDRT_OUT_OF_HOST_MEMORY;
  for (int ranking = 0; ranking < PDRT_RANKING_COUNT; ranking++) {
    pdrt_problem_rank(problem, (pdrt_ranking)ranking, scratch);
    for (int32_t i = 0; i < problem->item_count; i++) chooser.ranks[ranking][scratch[i].index] = i;
  }
  *out_chooser = chooser;
  return PDRT_OK;
}

void pdrt_chooser_restart(pdrt_chooser *chooser) {
  chooser->restarts++;
  for (int32_t i = 0; i < chooser->problem->section_count; i++) chooser->section_blame[i] /= 3;
  for (int32_t i = 0; i < chooser->problem->item_count; i++) {
    chooser->item_blame[i] -= chooser->item_blame[i] / 3;
  }
}

static void add_blame(uint32_t *blame, uint32_t amount) {
  if (*blame < MOST_BLAME) *blame += amount;
}

void pdrt_chooser_blame(pdrt_chooser *chooser, const pdrt_partial *partial, pdrt_group group,
                        pdrt_sections failed) {
  uint32_t width = (uint32_t)(failed.end - failed.begin), share = (ONE_FAILURE + width - 1) / width;
  for (int32_t i = failed.begin; i < failed.end; i++) add_blame(&chooser->section_blame[i], share);
  const pdrt_partial_slot *slots = &partial->slots[partial->placed];
  for (int32_t i = 0; i < group.count && slots[i].span.begin < failed.end; i++) {
    if (slots[i].span.end > failed.begin) add_blame(&chooser->item_blame[slots[i].item], share);
  }
}

pdrt_group pdrt_chooser_focus(const pdrt_chooser *chooser, pdrt_partial *partial, int32_t count) {
  pdrt_group best = {0};
  int32_t best_first = partial->placed;
  int64_t most_blame = -1;
  for (int32_t first = partial->placed; first < partial->placed + count;) {
    pdrt_group group = pdrt_partial_group_at(partial, first);
    if (group.count == count) return group;
    int64_t blame = 0;
    for (int32_t i = group.span.begin; i < group.span.end; i++) blame += chooser->section_blame[i];
    if (blame > most_blame) {
      most_blame = blame;
      best = group;
      best_first = first;
    }
    first += group.count;
  }
  pdrt_partial_bring_forward(partial, best_first, best.count);
  return best;
}

static int32_t list_candidates(pdrt_chooser *chooser, const pdrt_partial *partial,
                               pdrt_group group) {
  int64_t lowest = INT64_MAX;
  int32_t count = 0;
  for (int32_t i = partial->placed; i < partial->placed + group.count; i++) {
    const pdrt_partial_slot *slot = &partial->slots[i];
    if (slot->floor > lowest || slot->blocked) continue;
    if (slot->floor < lowest) count = 0;
    lowest = slot->floor;
    chooser->candidates[count++] = i;
  }
  return count;
}

/* The section with the fewest candidates for its blame, and then with the least room to spare. */
static int32_t tightest_section(pdrt_chooser *chooser, const pdrt_partial *partial,
                                pdrt_sections span, int32_t count, int64_t capacity) {
  int32_t *edges = chooser->candidate_edges;
  memset(edges + span.begin, 0, (size_t)(span.end - span.begin + 1) * sizeof *edges);
  for (int32_t i = 0; i < count; i++) {
    edges[partial->slots[chooser->candidates[i]].span.begin]++;
    edges[partial->slots[chooser->candidates[i]].span.end]--;
  }
  int64_t room = capacity - partial->slots[chooser->candidates[0]].floor;
  int64_t best_freedom = 1, best_blame = 0, slack_unit = capacity / SLACK_SCALE + 1;
  int32_t best = span.begin, choices = 0;
  for (int32_t section = span.begin; section < span.end; section++) {
    choices += edges[section];
    if (!choices) continue;
    int64_t slack = pdrt_larger(room - partial->unplaced_bytes[section], 0);
    int64_t freedom = (int64_t)choices * SLACK_SCALE + slack / slack_unit;
    int64_t blame = ONE_FAILURE + (int64_t)chooser->section_blame[section];
    if (freedom * best_blame >= best_freedom * blame) continue;
    best = section;
    best_freedom = freedom;
    best_blame = blame;
  }
  return best;
}

/* A point for reaching the side of the valley, and another for being level with it. */
static int fit_beside(const pdrt_partial_slot *slot, pdrt_sections span, const int64_t *profile,
                      int32_t section) {
  if (section < span.begin || section >= span.end) return 1;
  return (profile[section] != slot->floor) + (profile[section] == slot->floor + slot->size);
}

static int64_t merit_of(const pdrt_chooser *chooser, const pdrt_partial_slot *slot,
                        pdrt_sections span, const int64_t *profile) {
  uint64_t ranking = chooser->restarts % (PDRT_RANKING_COUNT + 1);
  int64_t merit = -chooser->ranks[ranking % PDRT_RANKING_COUNT][slot->item];
  if (ranking == RANK_BY_BLAME) merit += chooser->item_blame[slot->item] / 8;
  if (chooser->restarts % RESTARTS_PER_LOOSE_FIT == RESTARTS_PER_LOOSE_FIT - 1) return merit;
  int64_t fit = fit_beside(slot, span, profile, slot->span.begin - 1) +
                fit_beside(slot, span, profile, slot->span.end);
  return merit + (fit << 32);
}

int32_t pdrt_chooser_pick(pdrt_chooser *chooser, pdrt_partial *partial, pdrt_group group,
                          const int64_t *profile, int64_t capacity) {
  partial->steps += 2 * (uint64_t)(group.count + group.span.end - group.span.begin);
  int32_t count = list_candidates(chooser, partial, group);
  if (!count) return -1;
  int32_t section = tightest_section(chooser, partial, group.span, count, capacity), best = -1;
  int64_t best_merit = INT64_MIN;
  for (int32_t i = 0; i < count; i++) {
    const pdrt_partial_slot *slot = &partial->slots[chooser->candidates[i]];
    if (slot->span.begin > section || slot->span.end <= section) continue;
    int64_t merit = merit_of(chooser, slot, group.span, profile);
    if (merit <= best_merit) continue;
    best_merit = merit;
    best = chooser->candidates[i];
  }
  return best;
}

/* Runs the packers from the cheapest to the dearest, until a plan is good enough. */
#include <pdrt/packing.h>

#include "plan/buffer.h"
#include "plan/check.h"
#include "plan/first_fit.h"
#include "plan/search.h"
#include "plan/skyline.h"

typedef struct solver {
  pdrt_packing_options options;
  pdrt_workspace workspace;
  pdrt_problem problem;
  pdrt_effort effort;
  pdrt_keyed *order;
  int64_t *best, *trial; /* offsets of the items */
  int64_t height, lower_bound;
  int64_t capacity; /* INT64_MAX for none */
  pdrt_search *search;
} solver;

const char *pdrt_packing_outcome_name(pdrt_packing_outcome outcome) {
  static const char *const names[] = {"optimal", "fits", "impossible", "none found"};
  return (size_t)outcome < PDRT_COUNT_OF(names) ? names[outcome] : "unknown";
}

static pdrt_packing_outcome outcome_of(const solver *self) {
  if (self->lower_bound > self->capacity) return PDRT_PACKING_IMPOSSIBLE;
  if (self->height > self->capacity) return PDRT_PACKING_NONE_FOUND;
  return self->height == self->lower_bound ? PDRT_PACKING_OPTIMAL : PDRT_PACKING_FITS;
}

static pdrt_packing_result result_of(const solver *self) {
  return (pdrt_packing_result){.struct_size = sizeof(pdrt_packing_result),
                               .outcome = outcome_of(self),
                               .height = (uint64_t)self->height,
                               .lower_bound = (uint64_t)self->lower_bound,
                               .peak_bytes = (uint64_t)self->problem.peak_bytes,
                               .peak_time = self->problem.peak_time,
                               .steps = self->effort.spent,
                               .clash = {PDRT_NO_INDEX, PDRT_NO_INDEX}};
}

static bool report_progress(pdrt_effort *effort) {
  const solver *self = PDRT_CONTAINER_OF(effort, solver, effort);
  pdrt_packing_result so_far = result_of(self);
  return !self->options.progress || self->options.progress(self->options.user, &so_far);
}

static bool is_settled(const solver *self) {
  pdrt_packing_outcome outcome = outcome_of(self);
  if (outcome == PDRT_PACKING_FITS) return self->options.capacity && !self->options.minimize;
  return outcome != PDRT_PACKING_NONE_FOUND;
}

static bool is_done(const solver *self) {
  return self->effort.stopped || is_settled(self);
}

static void adopt_trial(solver *self) {
  int64_t height = pdrt_problem_height(&self->problem, self->trial);
  if (height >= self->height) return;
  int64_t *previous = self->best;
  self->best = self->trial;
  self->trial = previous;
  self->height = height;
}

static pdrt_status run_skyline(solver *self) {
  pdrt_workspace workspace = {0};
  pdrt_skyline skyline;
  pdrt_status status = pdrt_skyline_create(&self->problem, self->order, &workspace, &skyline);
  for (int ranking = 0; status == PDRT_OK && ranking < PDRT_RANKING_COUNT; ranking++) {
    pdrt_problem_rank(&self->problem, (pdrt_ranking)ranking, self->order);
    if (pdrt_skyline_pack(&skyline, self->order, self->height - 1, self->trial)) adopt_trial(self);
    self->effort.stopped = !report_progress(&self->effort);
    if (is_done(self)) break;
  }
  pdrt_workspace_free(&workspace);
  return status;
}

static pdrt_status run_first_fit(solver *self) {
  pdrt_piece *scratch = NULL;
  for (int ranking = PDRT_RANKING_COUNT - 1; ranking >= 0 && !is_done(self); ranking--) {
    if (pdrt_first_fit_cost(&self->problem) > self->effort.limit - self->effort.spent) break;
    if (!scratch) {
      scratch = PDRT_WORK_ARRAY(&self->workspace, pdrt_piece, self->problem.piece_count);
    }
    if (!scratch) return PDRT_OUT_OF_HOST_MEMORY;
    pdrt_problem_rank(&self->problem, (pdrt_ranking)ranking, self->order);
    if (pdrt_first_fit_pack(&self->problem, self->order, self->height - 1, &self->effort, scratch,
                            self->trial)) {
      adopt_trial(self);
    }
  }
  return PDRT_OK;
}

/* Searches for a plan no higher than `target`, and keeps what that teaches. */
static pdrt_status attempt(solver *self, int64_t target, uint64_t steps) {
  pdrt_search_verdict verdict;
  PDRT_TRY(pdrt_search_run(self->search, target, steps, &self->effort, self->trial, &verdict));
  if (verdict == PDRT_SEARCH_FOUND) adopt_trial(self);
  if (verdict == PDRT_SEARCH_REFUTED) {
    self->lower_bound = pdrt_align_up(target + 1, self->problem.unit);
  }
  if (verdict == PDRT_SEARCH_TOO_LARGE) self->effort.stopped = true;
  return PDRT_OK;
}

/* Tries the lower bound, which is often within reach, then halves the distance to the best plan. */
static pdrt_status descend(solver *self, uint64_t steps) {
  enum { MOST_MISSES = 4 };
  int64_t unit = self->problem.unit, target = self->lower_bound, untried = target;
  for (int misses = 0; misses < MOST_MISSES && target < self->height && !is_done(self);) {
    PDRT_TRY(attempt(self, target, steps));
    if (self->height > target) untried = target + unit;
    misses += self->height > target && self->lower_bound <= target;
    target = untried + (self->height - untried) / unit / 2 * unit;
  }
  return PDRT_OK;
}

static pdrt_status run_search(solver *self) {
  uint64_t steps = pdrt_search_cost(&self->problem);
  if (is_done(self) || steps > self->effort.limit - self->effort.spent) return PDRT_OK;
  PDRT_TRY(pdrt_search_create(&self->problem, self->order, &self->search));
  if (self->height > self->capacity) PDRT_TRY(attempt(self, self->capacity, UINT64_MAX));
  for (; !is_done(self); steps = steps < UINT64_MAX / 2 ? 2 * steps : UINT64_MAX) {
    PDRT_TRY(descend(self, steps));
  }
  return PDRT_OK;
}

/* The skyline wastes the room in gaps and under pins, so such inputs get more. */
static uint64_t default_effort(const pdrt_problem *problem) {
  enum { BASE = 20000, PER_PIECE = 100, PER_IRREGULAR_PIECE = 20000 };
  uint64_t each = problem->has_pins || problem->has_gaps ? PER_IRREGULAR_PIECE : PER_PIECE;
  return BASE + each * (uint64_t)problem->piece_count;
}

static pdrt_status find_plan(solver *self) {
  const pdrt_problem *problem = &self->problem;
  self->height = problem->item_count ? INT64_MAX : problem->least_height;
  if (!problem->item_count) return PDRT_OK;
  self->effort.limit = self->options.effort ? self->options.effort : default_effort(problem);
  self->effort.report = report_progress;
  self->order = PDRT_WORK_ARRAY(&self->workspace, pdrt_keyed, 2 * (size_t)problem->item_count);
  self->best = PDRT_WORK_ARRAY(&self->workspace, int64_t, problem->item_count);
  self->trial = PDRT_WORK_ARRAY(&self->workspace, int64_t, problem->item_count);
  if (self->workspace.failed) return PDRT_OUT_OF_HOST_MEMORY;
  PDRT_TRY(run_skyline(self));
  PDRT_TRY(run_first_fit(self));
  return run_search(self);
}

/* Gives the checked offsets of all buffers, which belong to the solver's workspace. */
static pdrt_status check_plan(solver *self, const pdrt_packing_buffer *buffers, size_t count,
                              uint64_t **out_offsets) {
  uint64_t *offsets = PDRT_WORK_ARRAY(&self->workspace, uint64_t, count);
  if (!offsets) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < count; i++) offsets[i] = buffers[i].pinned ? buffers[i].offset : 0;
  for (int32_t i = 0; i < self->problem.item_count; i++) {
    offsets[self->problem.items[i].buffer] = (uint64_t)self->best[i];
  }
  pdrt_status status = pdrt_packing_check(buffers, count, offsets, (uint64_t)self->height);
  if (status == PDRT_OUT_OF_RANGE) {
    return pdrt_fail(PDRT_INTERNAL_ERROR, "the checker refused the plan: %s", pdrt_last_error());
  }
  *out_offsets = offsets;
  return status;
}

static pdrt_status solve(solver *self, const pdrt_packing_buffer *buffers, size_t count,
                         uint64_t *out_offsets, pdrt_packing_result *out_result) {
  size_t most_extents;
  PDRT_TRY(pdrt_packing_validate(buffers, count, &most_extents));
  PDRT_TRY(pdrt_problem_build(buffers, count, most_extents, &self->workspace, &self->problem));
  self->lower_bound = self->problem.lower_bound;

  pdrt_overlap clash = {{PDRT_NO_INDEX, PDRT_NO_INDEX}, 0};
  if (self->problem.has_pins) {
    PDRT_TRY(pdrt_packing_find_overlap(buffers, count, most_extents, NULL, &clash));
  }
  uint64_t *offsets = NULL;
  if (clash.buffers[0] == PDRT_NO_INDEX) {
    PDRT_TRY(find_plan(self));
    PDRT_TRY(check_plan(self, buffers, count, &offsets));
  }
  pdrt_packing_result result = result_of(self);
  if (!offsets) result.outcome = PDRT_PACKING_IMPOSSIBLE;
  for (int i = 0; i < 2; i++) result.clash[i] = clash.buffers[i];
  PDRT_TRY(pdrt_options_write("pdrt_packing_result", &result, sizeof result, out_result));
  for (size_t i = 0; offsets && i < count; i++) out_offsets[i] = offsets[i];
  return PDRT_OK;
}

pdrt_status pdrt_packing_solve(const pdrt_packing_buffer *buffers, size_t count,
                               const pdrt_packing_options *options, uint64_t *out_offsets,
                               pdrt_packing_result *out_result) {
  PDRT_REQUIRE(out_result);
  if (count) PDRT_REQUIRE(out_offsets);
  solver self = {0};
  PDRT_TRY(pdrt_options_read("pdrt_packing_options", options, &self.options, sizeof self.options));
  uint64_t capacity = self.options.capacity;
  self.capacity = capacity && capacity < INT64_MAX ? (int64_t)capacity : INT64_MAX;
  pdrt_status status = solve(&self, buffers, count, out_offsets, out_result);
  pdrt_search_destroy(self.search);
  pdrt_workspace_free(&self.workspace);
  return status;
}

#include "program/report.h"

#include <inttypes.h>

#include "base/text.h"
#include "program/arena_plan.h"
#include "program/check.h"
#include "program/sequences.h"

typedef struct survey {
  const pdrt_arguments *arguments;
  bool checks_run;
  pdrt_instance *instance;
  pdrt_arena_plan *plan;
} survey;

/* End the survey even if this fails. */
static pdrt_status begin_survey(pdrt_program *program, survey *self) {
  PDRT_TRY(pdrt_instance_get(program, self->arguments, &self->instance));
  if (self->checks_run) PDRT_TRY(pdrt_check_run(program, self->arguments, self->instance));
  return pdrt_arena_plan_get(program, self->instance, &self->plan);
}

static void end_survey(survey *self) {
  pdrt_arena_plan_release(self->plan);
  pdrt_instance_release(self->instance);
}

static size_t larger(size_t a, size_t b) {
  return a > b ? a : b;
}

/* `changes` is zeroed room for how live bytes change as each step begins, in collect mode. */
static pdrt_status add_up(const pdrt_program *program, const survey *self, size_t *changes,
                          pdrt_program_memory *out_memory) {
  size_t kept = 0;
  size_t planned = self->plan->bytes;
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_variable *variable = &program->variables[i];
    size_t bytes = self->instance->variables[i].bytes;
    if (pdrt_variable_is_copied_out(program, i)) {
      kept += bytes;
      planned += bytes;
      changes[0] += bytes;
    }
    if (!pdrt_variable_needs_memory(program, i)) continue;
    kept += bytes;
    if (self->plan->places[i].usage.reason != PDRT_REASON_NONE) planned += bytes;
    changes[variable->first_write] += bytes;
    if (!variable->outlives_run) changes[variable->last_step + 1] -= bytes;
  }

  pdrt_program_memory result = {sizeof result,          kept, 0, planned, self->plan->bytes,
                                self->plan->lower_bound};
  for (size_t i = 0, live = 0; i < program->step_count; i++) {
    size_t body = 0;
    if (program->steps[i].kind == PDRT_STEP_BODY) {
      pdrt_status status =
          pdrt_body_prepare(self->arguments, self->instance, &program->steps[i], &body);
      if (status != PDRT_OK) return pdrt_step_blame(program, i, status);
    }
    size_t passing = body + pdrt_instance_scratch(self->instance, i);
    live += changes[i];
    result.keep_bytes = larger(result.keep_bytes, kept + passing);
    result.collect_bytes = larger(result.collect_bytes, live + passing);
    result.plan_bytes = larger(result.plan_bytes, planned + body);
  }
  *out_memory = result;
  return PDRT_OK;
}

static pdrt_status measure(pdrt_program *program, survey self, pdrt_program_memory *out_memory) {
  size_t *changes = PDRT_NEW_ARRAY(size_t, program->step_count + 1);
  if (!changes) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = begin_survey(program, &self);
  if (status == PDRT_OK) status = add_up(program, &self, changes, out_memory);
  end_survey(&self);
  pdrt_host_free(changes);
  return status;
}

pdrt_status pdrt_measure(pdrt_program *program, const pdrt_arguments *arguments,
                         pdrt_program_memory *out_memory) {
  return measure(program, (survey){arguments}, out_memory);
}

pdrt_status pdrt_program_measure(pdrt_program *program, pdrt_scope *scope,
                                 const pdrt_binding *scalars, size_t scalar_count,
                                 pdrt_program_memory *out_memory) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(out_memory);
  if (scalar_count) PDRT_REQUIRE(scalars);
  pdrt_arguments arguments;
  pdrt_program_memory result;
  pdrt_status status = pdrt_arguments_gather(program, scope, scalars, scalar_count, &arguments);
  if (status == PDRT_OK) {
    status = measure(program, (survey){&arguments, .checks_run = true}, &result);
  }
  pdrt_arguments_free(&arguments);
  PDRT_TRY(status);
  return pdrt_options_write("pdrt_program_memory", &result, sizeof result, out_memory);
}

static void print_place(pdrt_text *text, const pdrt_program *program,
                        const pdrt_plan_placement *place) {
  if (place->usage.reason != PDRT_REASON_NONE) {
    pdrt_text_print(text, "not in the arena: %s\n", pdrt_plan_reason_text(place->usage.reason));
    return;
  }
  pdrt_text_print(text, "%" PRIu64 " bytes at %" PRIu64 ", operations %zu to %zu", place->bytes,
                  place->offset, place->usage.first_use + 1, place->usage.last_use + 1);
  if (place->overwrites != PDRT_NO_INDEX) {
    pdrt_text_print(text, ", over %s", program->variables[place->overwrites].name);
  }
  pdrt_text_print(text, "\n");
}

static void print_plan(pdrt_text *text, const pdrt_program *program, const survey *self) {
  const pdrt_plan_placement *places = self->plan->places;
  pdrt_text_print(text, "arena: %zu bytes (lower bound %zu)\n", self->plan->bytes,
                  self->plan->lower_bound);
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_variable *variable = &program->variables[i];
    const pdrt_instance_variable *form = &self->instance->variables[i];
    if (!form->exists) continue;
    pdrt_text_print(text, "%s %s%s: ", variable->name, pdrt_type_name(form->type),
                    pdrt_shape_format(&form->shape).text);
    if (pdrt_variable_is_view(variable)) {
      pdrt_text_print(text, "a view of %s from byte %zu\n", program->variables[variable->root].name,
                      form->offset);
    } else {
      print_place(text, program, &places[i]);
    }
  }
  for (size_t i = 0; i < program->step_count; i++) {
    if (!pdrt_instance_scratch(self->instance, i)) continue;
    pdrt_text_print(text, "scratch: ");
    print_place(text, program, &places[program->variable_count + i]);
  }
}

pdrt_status pdrt_program_format_plan(pdrt_program *program, pdrt_scope *scope,
                                     const pdrt_binding *scalars, size_t scalar_count, char *text,
                                     size_t capacity, size_t *out_length) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(scope);
  if (scalar_count) PDRT_REQUIRE(scalars);
  if (capacity) PDRT_REQUIRE(text);
  pdrt_arguments arguments;
  survey self = {&arguments, .checks_run = true};
  pdrt_status status = pdrt_arguments_gather(program, scope, scalars, scalar_count, &arguments);
  if (status == PDRT_OK) status = begin_survey(program, &self);
  if (status == PDRT_OK) {
    pdrt_text result = pdrt_text_start(text, capacity);
    print_plan(&result, program, &self);
    if (out_length) *out_length = result.length;
  }
  end_survey(&self);
  pdrt_arguments_free(&arguments);
  return status;
}

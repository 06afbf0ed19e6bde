/* What a program would need, without running it. */
#include <inttypes.h>

#include "base/text.h"
#include "program/arena_plan.h"

typedef struct survey {
  pdrt_arguments arguments;
  pdrt_instance *instance;
  pdrt_arena_plan *plan;
} survey;

/* End the survey even if this fails. */
static pdrt_status begin_survey(pdrt_program *program, pdrt_scope *scope,
                                const pdrt_binding *scalars, size_t scalar_count, survey *self) {
  *self = (survey){0};
  PDRT_TRY(pdrt_arguments_gather(program, scope, scalars, scalar_count, &self->arguments));
  PDRT_TRY(pdrt_instance_get(program, &self->arguments, &self->instance));
  return pdrt_arena_plan_get(program, self->instance, &self->plan);
}

static pdrt_status end_survey(pdrt_program *program, survey *self, pdrt_status status) {
  pdrt_arena_plan_release(self->plan);
  pdrt_instance_release(self->instance);
  pdrt_arguments_free(program, &self->arguments);
  return status;
}

static pdrt_status add_up(const pdrt_program *program, const survey *self,
                          pdrt_program_memory *memory) {
  /* How live bytes change as each step begins, in collect mode. */
  size_t *changes = PDRT_NEW_ARRAY(size_t, program->step_count + 1);
  if (!changes) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_program_memory result = {.plan_bytes = self->plan->bytes,
                                .arena_bytes = self->plan->bytes,
                                .arena_lower_bound = self->plan->lower_bound};
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_variable *variable = &program->variables[i];
    size_t bytes = self->instance->variables[i].bytes;
    if (!pdrt_variable_needs_memory(program, i)) continue;
    result.keep_bytes += bytes;
    if (self->plan->places[i].usage.reason != PDRT_REASON_NONE) result.plan_bytes += bytes;
    changes[variable->first_write] += bytes;
    if (!variable->outlives_run) changes[variable->last_step + 1] -= bytes;
  }
  size_t live = 0;
  size_t largest_scratch = 0;
  for (size_t i = 0; i < program->step_count; i++) {
    size_t scratch = pdrt_instance_scratch(self->instance, i);
    live += changes[i];
    if (live + scratch > result.collect_bytes) result.collect_bytes = live + scratch;
    if (scratch > largest_scratch) largest_scratch = scratch;
  }
  result.keep_bytes += largest_scratch;
  pdrt_host_free(changes);
  return pdrt_options_write("pdrt_program_memory", &result, sizeof result, memory);
}

pdrt_status pdrt_program_measure(pdrt_program *program, pdrt_scope *scope,
                                 const pdrt_binding *scalars, size_t scalar_count,
                                 pdrt_program_memory *memory) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(memory);
  if (scalar_count) PDRT_REQUIRE(scalars);
  survey self;
  pdrt_status status = begin_survey(program, scope, scalars, scalar_count, &self);
  if (status == PDRT_OK) status = add_up(program, &self, memory);
  return end_survey(program, &self, status);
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
  survey self;
  pdrt_status status = begin_survey(program, scope, scalars, scalar_count, &self);
  if (status == PDRT_OK) {
    pdrt_text result = pdrt_text_start(text, capacity);
    print_plan(&result, program, &self);
    if (out_length) *out_length = result.length;
  }
  return end_survey(program, &self, status);
}

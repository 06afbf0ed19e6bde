/* Dry runs: a twin of the program runs against a scope of its own. */
#include <pdrt/operations.h>
#include <pdrt/profiler.h>
#include <pdrt/scope.h>
#include <string.h>

#include "program/names.h"
#include "vector/call.h"

typedef struct dry_run {
  const pdrt_binding *scalars;
  size_t scalar_count;
  pdrt_program *twin;
  pdrt_scope *scope;
  pdrt_profiler *profiler;
} dry_run;

/* ---- A twin borrows a recording, but has its own generator, instances and plan. ---- */

static pdrt_status make_twin(pdrt_program *program, pdrt_program **out_twin) {
  pdrt_program *twin = PDRT_NEW(pdrt_program);
  if (!twin) return PDRT_OUT_OF_HOST_MEMORY;
  size_t start = offsetof(pdrt_program, device);
  memcpy((char *)twin + start, (char *)program + start, offsetof(pdrt_program, fork_guard) - start);
  pdrt_fork_guard_init(&twin->fork_guard, &twin->mutex, PDRT_LOCK_LEAF, NULL);
  *out_twin = twin;
  return pdrt_program_get_generator(program, &twin->generator);
}

static void free_twin(pdrt_program *twin) {
  pdrt_program_forget(twin);
  pdrt_fork_guard_destroy(&twin->fork_guard);
  pdrt_host_free(twin);
}

/* The twin gets steps of its own, so that the bodies in them can be twins too. */
static pdrt_status make_twins(pdrt_program *program, pdrt_program **out_twin) {
  PDRT_TRY(make_twin(program, out_twin));
  pdrt_program *twin = *out_twin;
  twin->step_count = 0;
  twin->steps = PDRT_NEW_ARRAY(pdrt_step, program->step_count);
  if (!twin->steps) return PDRT_OUT_OF_HOST_MEMORY;
  for (; twin->step_count < program->step_count; twin->step_count++) {
    pdrt_step *step = &twin->steps[twin->step_count];
    *step = program->steps[twin->step_count];
    if (step->kind == PDRT_STEP_BODY) {
      PDRT_TRY(make_twin(step->sequences.body, &step->sequences.body));
    }
  }
  return PDRT_OK;
}

static void free_twins(pdrt_program *twin) {
  if (!twin) return;
  for (size_t i = 0; i < twin->step_count; i++) {
    if (twin->steps[i].kind == PDRT_STEP_BODY) free_twin(twin->steps[i].sequences.body);
  }
  pdrt_host_free(twin->steps);
  free_twin(twin);
}

/* ---- Its scope ---- */

static bool has_variable(pdrt_scope *scope, const char *name) {
  pdrt_vector *vector;
  if (pdrt_scope_find_vector(scope, name, &vector) != PDRT_OK) return false;
  pdrt_vector_release(vector);
  return true;
}

/* Puts a new vector in the scope, and lends it. */
static pdrt_status add_vector(dry_run *self, const pdrt_placeholder *form,
                              pdrt_vector **out_vector) {
  pdrt_vector *plain;
  PDRT_TRY(pdrt_vector_allocate(&self->twin->device->stream, form->type, &form->shape, form->name,
                                &plain));
  pdrt_status status = pdrt_vector_with_lod(plain, form->lod, out_vector);
  pdrt_vector_release(plain);
  PDRT_TRY(status);
  status = pdrt_scope_set_vector(self->scope, form->name, *out_vector);
  pdrt_vector_release(*out_vector);
  return status;
}

static pdrt_status add_placeholder(dry_run *self, const pdrt_placeholder *placeholder) {
  const pdrt_program *program = self->twin;
  const char *name = placeholder->name;
  if (!name) return pdrt_fail(PDRT_INVALID_ARGUMENT, "a placeholder has no name");
  pdrt_link link;
  if (!pdrt_names_find(program, pdrt_word_of(name), &link) || link.kind == PDRT_LINK_SCALAR ||
      !pdrt_variable_is_in_scope(&program->variables[link.index])) {
    return pdrt_fail(PDRT_NOT_FOUND, "the program has no input or persistent variable '%s'", name);
  }
  if (has_variable(self->scope, name)) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "'%s' has two placeholders", name);
  }
  pdrt_vector *zeros;
  PDRT_TRY(add_vector(self, placeholder, &zeros));
  return pdrt_vector_zero(zeros, NULL);
}

static pdrt_status add_copy(dry_run *self, const char *name, pdrt_vector *original) {
  PDRT_TRY(pdrt_check_operand(original, name, &self->twin->device->context));
  pdrt_vector *copy;
  PDRT_TRY(add_vector(
      self, &(pdrt_placeholder){name, original->type, original->shape, original->lod}, &copy));
  return pdrt_vector_copy(copy, original, NULL);
}

static pdrt_status borrow(dry_run *self, pdrt_scope *scope, const pdrt_variable *variable) {
  const char *name = variable->name;
  if (!scope) {
    return pdrt_fail(PDRT_NOT_FOUND, "'%s' has no placeholder, and there is no scope", name);
  }
  pdrt_vector *original;
  PDRT_TRY(pdrt_scope_find_vector(scope, name, &original));
  pdrt_status status = variable->is_updated ? add_copy(self, name, original)
                                            : pdrt_scope_set_vector(self->scope, name, original);
  pdrt_vector_release(original);
  return status;
}

static pdrt_status fill_scope(dry_run *self, pdrt_scope *scope,
                              const pdrt_placeholder *placeholders, size_t placeholder_count) {
  PDRT_TRY(pdrt_scope_create(NULL, &self->scope));
  for (size_t i = 0; i < placeholder_count; i++) PDRT_TRY(add_placeholder(self, &placeholders[i]));
  for (size_t i = 0; i < self->twin->variable_count; i++) {
    const pdrt_variable *variable = &self->twin->variables[i];
    if (!pdrt_variable_is_in_scope(variable) || has_variable(self->scope, variable->name)) continue;
    PDRT_TRY(borrow(self, scope, variable));
  }
  return PDRT_OK;
}

/* ---- Running ---- */

/* Leaves nothing live: what it fetches goes with a scope of its own. */
static pdrt_status run_once(dry_run *self) {
  pdrt_scope *outputs;
  PDRT_TRY(pdrt_scope_create_child(self->scope, &outputs));
  pdrt_status status =
      pdrt_program_run(self->twin, outputs, self->scalars, self->scalar_count, NULL);
  pdrt_scope_release(outputs);
  PDRT_TRY(status);
  return self->twin->collector ? pdrt_collector_flush(self->twin->collector) : PDRT_OK;
}

/* The first run compiles, plans and fills the allocator's cache. */
static pdrt_status measure(dry_run *self) {
  PDRT_TRY(pdrt_profiler_create(self->twin->device, NULL, &self->profiler));
  PDRT_TRY(run_once(self));
  PDRT_TRY(pdrt_profiler_start(self->profiler));
  PDRT_TRY(run_once(self));
  return pdrt_profiler_pause(self->profiler);
}

pdrt_status pdrt_program_dry_run(pdrt_program *program, pdrt_scope *scope,
                                 const pdrt_placeholder *placeholders, size_t placeholder_count,
                                 const pdrt_binding *scalars, size_t scalar_count,
                                 pdrt_profiler **out_profiler) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(out_profiler);
  if (placeholder_count) PDRT_REQUIRE(placeholders);
  if (scalar_count) PDRT_REQUIRE(scalars);
  dry_run self = {scalars, scalar_count};
  pdrt_status status = make_twins(program, &self.twin);
  if (status == PDRT_OK) status = fill_scope(&self, scope, placeholders, placeholder_count);
  if (status == PDRT_OK) status = measure(&self);
  pdrt_scope_release(self.scope);
  free_twins(self.twin);
  if (status != PDRT_OK) {
    pdrt_profiler_release(self.profiler);
    return status;
  }
  *out_profiler = self.profiler;
  return PDRT_OK;
}

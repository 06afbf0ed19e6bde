/* A program's life, and its declarations. */
#include "program/program.h"

#include "base/shape.h"
#include "program/arena_plan.h"
#include "program/names.h"

void pdrt_program_forget(pdrt_program *program) {
  program->revision++;
  while (program->instance_count) {
    pdrt_instance_release(program->instances[--program->instance_count]);
  }
  pdrt_arena_plan_release(program->plan);
  program->plan = NULL;
}

void pdrt_step_free(pdrt_step *step) {
  if (step->kind == PDRT_STEP_EXPR) pdrt_expr_release(step->expr);
  if (step->kind == PDRT_STEP_BODY) pdrt_program_release(step->sequences.body);
  pdrt_host_free(step->links);
}

static void destroy(pdrt_ref *ref) {
  pdrt_program *program = PDRT_CONTAINER_OF(ref, pdrt_program, ref);
  pdrt_program_forget(program);
  pdrt_names_free(program);
  for (size_t i = 0; i < program->variable_count; i++) {
    pdrt_host_free(program->variables[i].name);
    pdrt_host_free(program->variables[i].shape);
  }
  for (size_t i = 0; i < program->scalar_count; i++) pdrt_host_free(program->scalars[i].name);
  for (size_t i = 0; i < program->step_count; i++) pdrt_step_free(&program->steps[i]);
  pdrt_host_free(program->variables);
  pdrt_host_free(program->scalars);
  pdrt_host_free(program->steps);
  pdrt_collector_release(program->collector);
  pdrt_device_release(program->device);
  pdrt_fork_guard_destroy(&program->fork_guard);
  pdrt_host_free(program);
}

pdrt_status pdrt_program_create(pdrt_device *device, const pdrt_program_options *options,
                                pdrt_program **out_program) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_program);
  pdrt_program_options given;
  PDRT_TRY(pdrt_options_read("pdrt_program_options", options, &given, sizeof given));
  if ((unsigned)given.mode > PDRT_MODE_KEEP) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: %d is not a memory mode", __func__,
                     (int)given.mode);
  }
  pdrt_program *program = PDRT_NEW(pdrt_program);
  if (!program) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&program->ref, destroy);
  pdrt_fork_guard_init(&program->fork_guard, &program->mutex, PDRT_LOCK_LEAF, NULL);
  pdrt_device_retain(device);
  program->device = device;
  program->mode = given.mode;
  pdrt_status status = PDRT_OK;
  if (given.mode == PDRT_MODE_COLLECT) {
    status = pdrt_collector_create(device, NULL, &program->collector);
  }
  if (status != PDRT_OK) {
    pdrt_program_release(program);
    return status;
  }
  *out_program = program;
  return PDRT_OK;
}

void pdrt_program_retain(pdrt_program *program) {
  if (program) pdrt_ref_retain(&program->ref);
}

void pdrt_program_release(pdrt_program *program) {
  if (program) pdrt_ref_release(&program->ref);
}

pdrt_status pdrt_program_set_generator(pdrt_program *program, pdrt_generator generator) {
  PDRT_REQUIRE(program);
  pthread_mutex_lock(&program->mutex);
  program->generator = generator;
  pthread_mutex_unlock(&program->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_program_get_generator(pdrt_program *program, pdrt_generator *out_generator) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(out_generator);
  pthread_mutex_lock(&program->mutex);
  *out_generator = program->generator;
  pthread_mutex_unlock(&program->mutex);
  return PDRT_OK;
}

/* ---- Declarations ---- */

static pdrt_status check_list(const char *names) {
  if (pdrt_word_next(&names).length) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "the list of names is empty");
}

static pdrt_status add_variables(const pdrt_edit *edit, const char *names, pdrt_variable variable,
                                 const char *shape_text) {
  pdrt_symbolic_shape shape = {0};
  size_t ignored;
  PDRT_TRY(check_list(names));
  PDRT_TRY(pdrt_shape_bytes(variable.type, &(pdrt_shape){0}, &ignored));
  if (shape_text) PDRT_TRY(pdrt_edit_parse_shape(edit, shape_text, &shape));
  variable.shape = shape_text ? &shape : NULL;
  variable.is_written = pdrt_variable_is_in_scope(&variable);
  for (pdrt_word name; (name = pdrt_word_next(&names)).length;) {
    PDRT_TRY(pdrt_edit_add_variable(edit, name, variable, &ignored));
  }
  return PDRT_OK;
}

static pdrt_status declare(pdrt_program *program, const char *names, pdrt_variable_kind kind,
                           pdrt_type type, const char *shape) {
  pdrt_edit edit = pdrt_edit_begin(program);
  return pdrt_edit_end(
      &edit, add_variables(&edit, names, (pdrt_variable){.kind = kind, .type = type}, shape));
}

pdrt_status pdrt_program_input(pdrt_program *program, const char *names, pdrt_type type,
                               const char *shape) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(names);
  PDRT_REQUIRE(shape);
  return declare(program, names, PDRT_VARIABLE_INPUT, type, shape);
}

pdrt_status pdrt_program_persistent(pdrt_program *program, const char *names) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(names);
  return declare(program, names, PDRT_VARIABLE_PERSISTENT, PDRT_F32, NULL);
}

pdrt_status pdrt_program_variable(pdrt_program *program, const char *names, pdrt_type type,
                                  const char *shape) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(names);
  PDRT_REQUIRE(shape);
  return declare(program, names, PDRT_VARIABLE_DECLARED, type, shape);
}

pdrt_status pdrt_program_scalar(pdrt_program *program, const char *names) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(names);
  pdrt_edit edit = pdrt_edit_begin(program);
  pdrt_status status = check_list(names);
  size_t ignored;
  for (pdrt_word name; status == PDRT_OK && (name = pdrt_word_next(&names)).length;) {
    status = pdrt_edit_add_scalar(&edit, name, true, &ignored);
  }
  return pdrt_edit_end(&edit, status);
}

static pdrt_status find_fetchable(const pdrt_program *program, pdrt_word name, size_t *out_index) {
  PDRT_TRY(pdrt_names_find_contiguous(program, name, out_index));
  const pdrt_variable *variable = &program->variables[*out_index];
  if (program->variables[variable->root].is_written) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "'%s' is fetched before anything writes it",
                   variable->name);
}

pdrt_status pdrt_program_fetch(pdrt_program *program, const char *names) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(names);
  PDRT_TRY(check_list(names));
  for (int acts = 0; acts < 2; acts++) {
    const char *rest = names;
    for (pdrt_word name; (name = pdrt_word_next(&rest)).length;) {
      size_t index;
      PDRT_TRY(find_fetchable(program, name, &index));
      pdrt_variable *variable = &program->variables[index];
      if (!acts || pdrt_variable_is_in_scope(variable)) continue;
      variable->is_fetched = true;
      program->variables[variable->root].outlives_run = true;
    }
  }
  pdrt_program_forget(program);
  return PDRT_OK;
}

/* ---- Views ---- */

/* `shape` is given, or comes from up to two texts. */
static pdrt_status add_view(const pdrt_edit *edit, const char *view, const char *source,
                            pdrt_variable_kind kind, pdrt_symbolic_shape shape,
                            const char *const texts[2]) {
  pdrt_variable variable = {.kind = kind, .shape = &shape};
  pdrt_word name;
  PDRT_TRY(pdrt_word_only(source, &name));
  PDRT_TRY(pdrt_names_find_contiguous(edit->program, name, &variable.source));
  for (size_t i = 0; i < 2 && texts[i]; i++) {
    PDRT_TRY(pdrt_edit_parse_shape(edit, texts[i], &shape));
    if (kind == PDRT_VARIABLE_SLICE && shape.rank != i + 1) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "expected one dimension, not '%.200s'", texts[i]);
    }
  }
  size_t index;
  PDRT_TRY(pdrt_word_only(view, &name));
  PDRT_TRY(pdrt_edit_add_variable(edit, name, variable, &index));
  pdrt_variable *variables = edit->program->variables;
  variables[variables[index].root].is_used_later = true;
  return PDRT_OK;
}

pdrt_status pdrt_program_reshape(pdrt_program *program, const char *view, const char *source,
                                 const char *shape) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(view);
  PDRT_REQUIRE(source);
  PDRT_REQUIRE(shape);
  pdrt_edit edit = pdrt_edit_begin(program);
  const char *texts[2] = {shape};
  return pdrt_edit_end(
      &edit, add_view(&edit, view, source, PDRT_VARIABLE_RESHAPE, (pdrt_symbolic_shape){0}, texts));
}

pdrt_status pdrt_program_slice_rows(pdrt_program *program, const char *view, const char *source,
                                    const char *start, const char *count) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(view);
  PDRT_REQUIRE(source);
  PDRT_REQUIRE(start);
  PDRT_REQUIRE(count);
  pdrt_edit edit = pdrt_edit_begin(program);
  const char *texts[2] = {start, count};
  return pdrt_edit_end(
      &edit, add_view(&edit, view, source, PDRT_VARIABLE_SLICE, (pdrt_symbolic_shape){0}, texts));
}

pdrt_status pdrt_program_transpose(pdrt_program *program, const char *view, const char *source,
                                   const size_t *axes, size_t rank) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(view);
  PDRT_REQUIRE(source);
  if (rank) PDRT_REQUIRE(axes);
  pdrt_symbolic_shape order = {rank};
  unsigned seen = 0;
  for (size_t i = 0; i < rank; i++) {
    if (rank > PDRT_MAX_RANK || axes[i] >= rank || (seen >> axes[i] & 1)) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT,
                       "%s: the %zu axes are not an order of up to %d dimensions", __func__, rank,
                       PDRT_MAX_RANK);
    }
    seen |= 1u << axes[i];
    order.dims[i].constant = axes[i];
  }
  pdrt_edit edit = pdrt_edit_begin(program);
  const char *texts[2] = {NULL};
  return pdrt_edit_end(&edit, add_view(&edit, view, source, PDRT_VARIABLE_TRANSPOSE, order, texts));
}

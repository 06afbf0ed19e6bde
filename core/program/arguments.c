#include "program/arguments.h"

#include <inttypes.h>
#include <pdrt/scope.h>

#include "base/text.h"
#include "program/names.h"
#include "vector/call.h"

/* The type of a scalar that has no value yet. */
#define UNSET PDRT_TYPE_COUNT

static pdrt_status bind_scalar(const pdrt_program *program, const pdrt_binding *binding,
                               pdrt_scalar *values) {
  if (!binding->name || !binding->is_scalar) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "a run binds only named scalars; put vectors in its scope");
  }
  pdrt_link link;
  if (!pdrt_names_find(program, pdrt_word_of(binding->name), &link) ||
      link.kind != PDRT_LINK_SCALAR || !program->scalars[link.index].is_given) {
    return pdrt_fail(PDRT_NOT_FOUND, "the program declares no scalar '%s'", binding->name);
  }
  if (values[link.index].type != UNSET) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "'%s' is bound twice", binding->name);
  }
  PDRT_TRY(pdrt_check_scalar(binding->scalar, binding->name));
  if (program->scalars[link.index].is_dimension &&
      (binding->scalar.type != PDRT_I64 || binding->scalar.integer < 0)) {
    return pdrt_fail(PDRT_TYPE_MISMATCH,
                     "'%s' is used in a shape, so it must be an integer of at least 0",
                     binding->name);
  }
  values[link.index] = binding->scalar;
  return PDRT_OK;
}

/* Gives the product of the dimension's known factors, and counts the unknown ones. */
static size_t known_part(const pdrt_dimension *dimension, const pdrt_scalar *values,
                         size_t *out_unknown_count, size_t *out_unknown) {
  size_t product = dimension->constant;
  *out_unknown_count = 0;
  for (size_t i = 0; i < dimension->symbol_count; i++) {
    const pdrt_scalar *value = &values[dimension->symbols[i]];
    if (value->type == UNSET) {
      ++*out_unknown_count;
      *out_unknown = dimension->symbols[i];
    } else if (__builtin_mul_overflow(product, value->integer, &product)) {
      product = SIZE_MAX;
    }
  }
  return product;
}

pdrt_status pdrt_arguments_resolve(const pdrt_arguments *arguments,
                                   const pdrt_symbolic_shape *shape, pdrt_shape *out_shape) {
  out_shape->rank = shape->rank;
  for (size_t i = 0; i < shape->rank; i++) {
    size_t unknown_count;
    size_t unknown;
    out_shape->dims[i] = known_part(&shape->dims[i], arguments->scalars, &unknown_count, &unknown);
    if (out_shape->dims[i] > PTRDIFF_MAX) {
      return pdrt_fail(PDRT_OUT_OF_RANGE, "a dimension overflows");
    }
  }
  return PDRT_OK;
}

static pdrt_status fail_shape(const pdrt_program *program, const pdrt_variable *input,
                              const pdrt_vector *vector, const pdrt_scalar *values) {
  char declared[512];
  pdrt_text text = pdrt_text_start(declared, sizeof declared);
  for (size_t i = 0; i < input->shape->rank; i++) {
    const pdrt_dimension *dimension = &input->shape->dims[i];
    bool shows_constant = dimension->constant != 1 || !dimension->symbol_count;
    if (i) pdrt_text_print(&text, ",");
    if (shows_constant) pdrt_text_print(&text, "%zu", dimension->constant);
    for (size_t j = 0; j < dimension->symbol_count; j++) {
      const pdrt_scalar *value = &values[dimension->symbols[j]];
      pdrt_text_print(&text, "%s%s", j || shows_constant ? "*" : "",
                      program->scalars[dimension->symbols[j]].name);
      if (value->type != UNSET) pdrt_text_print(&text, "=%" PRId64, value->integer);
    }
  }
  return pdrt_fail(PDRT_SHAPE_MISMATCH, "the input '%s' has the shape %s, not [%s]", input->name,
                   pdrt_shape_format(&vector->shape).text, declared);
}

/* Checks the dimensions that are known, and solves those with one unknown symbol. */
static pdrt_status match_input(const pdrt_program *program, const pdrt_variable *input,
                               const pdrt_vector *vector, pdrt_scalar *values, bool *learned) {
  if (vector->type != input->type) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "the input '%s' is %s, not %s", input->name,
                     pdrt_type_name(vector->type), pdrt_type_name(input->type));
  }
  if (vector->shape.rank != input->shape->rank) return fail_shape(program, input, vector, values);
  for (size_t i = 0; i < input->shape->rank; i++) {
    size_t actual = vector->shape.dims[i];
    size_t unknown_count;
    size_t unknown = 0;
    size_t known = known_part(&input->shape->dims[i], values, &unknown_count, &unknown);
    bool fits = unknown_count && known ? actual % known == 0 : actual == known;
    if (!fits) return fail_shape(program, input, vector, values);
    if (unknown_count != 1 || !known) continue;
    values[unknown] = pdrt_integer((int64_t)(actual / known));
    *learned = true;
  }
  return PDRT_OK;
}

static pdrt_status solve_symbols(const pdrt_program *program, pdrt_arguments *arguments) {
  for (bool learned = true; learned;) {
    learned = false;
    for (size_t i = 0; i < program->variable_count; i++) {
      const pdrt_variable *variable = &program->variables[i];
      if (variable->kind != PDRT_VARIABLE_INPUT || !arguments->vectors[i]) continue;
      PDRT_TRY(match_input(program, variable, arguments->vectors[i], arguments->scalars, &learned));
    }
  }
  return PDRT_OK;
}

static pdrt_status check_scalars_are_set(const pdrt_program *program, const pdrt_scalar *values,
                                         bool given) {
  for (size_t i = 0; i < program->scalar_count; i++) {
    if (values[i].type != UNSET || program->scalars[i].is_given != given) continue;
    return pdrt_fail(PDRT_NOT_FOUND,
                     given ? "the run does not bind the scalar '%s'"
                           : "no input's shape gives the symbol '%s' a value",
                     program->scalars[i].name);
  }
  return PDRT_OK;
}

static void write_signature(const pdrt_program *program, pdrt_arguments *arguments) {
  uint64_t *next = arguments->signature;
  for (size_t i = 0; i < program->scalar_count; i++) {
    const pdrt_scalar *value = &arguments->scalars[i];
    *next++ = program->scalars[i].is_dimension ? (uint64_t)value->integer : value->type;
  }
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_vector *vector = arguments->vectors[i];
    if (!vector) continue;
    size_t levels = pdrt_lod_level_count(vector->lod);
    *next++ = vector->type | vector->shape.rank << 8 | levels << 16;
    for (size_t l = 0; l < levels; l++) *next++ = pdrt_lod_levels(vector->lod)[l].sequence_count;
    for (size_t d = 0; d < vector->shape.rank; d++) *next++ = vector->shape.dims[d];
  }
  arguments->signature_length = (size_t)(next - arguments->signature);
}

static pdrt_status start(const pdrt_program *program, pdrt_arguments *arguments) {
  *arguments = (pdrt_arguments){PDRT_NEW_ARRAY(pdrt_vector *, program->variable_count),
                                .scalars = PDRT_NEW_ARRAY(pdrt_scalar, program->scalar_count)};
  if (!arguments->vectors || !arguments->scalars) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < program->scalar_count; i++) arguments->scalars[i].type = UNSET;
  return PDRT_OK;
}

static pdrt_status finish(const pdrt_program *program, pdrt_arguments *arguments) {
  PDRT_TRY(solve_symbols(program, arguments));
  PDRT_TRY(check_scalars_are_set(program, arguments->scalars, false));
  size_t length = program->scalar_count;
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_vector *vector = arguments->vectors[i];
    if (vector) length += 1 + vector->shape.rank + pdrt_lod_level_count(vector->lod);
  }
  arguments->signature = PDRT_NEW_ARRAY(uint64_t, length);
  if (!arguments->signature) return PDRT_OUT_OF_HOST_MEMORY;
  write_signature(program, arguments);
  return PDRT_OK;
}

static pdrt_vector *hold_copy(pdrt_arguments *arguments, const pdrt_vector *vector) {
  pdrt_vector *copy = &arguments->copies[arguments->copy_count++];
  *copy = (pdrt_vector){
      .span = vector->span, .type = vector->type, .shape = vector->shape, .lod = vector->lod};
  pdrt_buffer_retain(copy->span.buffer);
  pdrt_lod_retain(copy->lod);
  return copy;
}

static pdrt_status find_vectors(const pdrt_program *program, pdrt_scope *scope,
                                pdrt_arguments *arguments) {
  size_t count = 0;
  for (size_t i = 0; i < program->variable_count; i++) {
    count += pdrt_variable_is_in_scope(&program->variables[i]);
  }
  arguments->copies = PDRT_NEW_ARRAY(pdrt_vector, count);
  if (!arguments->copies) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_variable *variable = &program->variables[i];
    if (!pdrt_variable_is_in_scope(variable)) continue;
    pdrt_vector *vector;
    PDRT_TRY(pdrt_scope_find_vector(scope, variable->name, &vector));
    arguments->vectors[i] = hold_copy(arguments, vector);
    pdrt_vector_release(vector);
    PDRT_TRY(pdrt_check_operand(arguments->vectors[i], variable->name, &program->device->context));
  }
  return PDRT_OK;
}

pdrt_status pdrt_arguments_gather(const pdrt_program *program, pdrt_scope *scope,
                                  const pdrt_binding *scalars, size_t scalar_count,
                                  pdrt_arguments *out_arguments) {
  PDRT_TRY(start(program, out_arguments));
  for (size_t i = 0; i < scalar_count; i++) {
    PDRT_TRY(bind_scalar(program, &scalars[i], out_arguments->scalars));
  }
  PDRT_TRY(check_scalars_are_set(program, out_arguments->scalars, true));
  PDRT_TRY(find_vectors(program, scope, out_arguments));
  return finish(program, out_arguments);
}

pdrt_status pdrt_arguments_lend(const pdrt_program *program, pdrt_vector *vectors,
                                pdrt_arguments *out_arguments) {
  PDRT_TRY(start(program, out_arguments));
  for (size_t i = 0; i < program->variable_count; i++) {
    if (pdrt_variable_is_in_scope(&program->variables[i])) out_arguments->vectors[i] = vectors++;
  }
  return finish(program, out_arguments);
}

void pdrt_arguments_free(pdrt_arguments *arguments) {
  for (size_t i = 0; i < arguments->copy_count; i++) {
    pdrt_buffer_release(arguments->copies[i].span.buffer);
    pdrt_lod_release(arguments->copies[i].lod);
  }
  pdrt_host_free(arguments->copies);
  pdrt_host_free(arguments->vectors);
  pdrt_host_free(arguments->scalars);
  pdrt_host_free(arguments->signature);
}

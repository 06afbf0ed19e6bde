#include "program/sequences.h"

#include "program/check.h"
#include "program/report.h"
#include "program/run.h"
#include "vector/lod.h"

/* The link to the vector that has the LoD is a step's last. */
static const pdrt_vector *sequences_of(const pdrt_arguments *arguments, const pdrt_step *step) {
  return arguments->vectors[step->links[step->link_count - 1].index];
}

pdrt_status pdrt_sequences_check(const pdrt_program *program, const pdrt_arguments *arguments,
                                 const pdrt_instance *instance, const pdrt_step *step,
                                 size_t *out_count) {
  const pdrt_lod *lod = sequences_of(arguments, step)->lod;
  PDRT_TRY(pdrt_lod_check_level(lod, step->sequences.level));
  size_t first_cut = step->kind == PDRT_STEP_POOL ? PDRT_POOL_SOURCE : 0;
  for (size_t i = first_cut; i + 1 < step->link_count; i++) {
    const pdrt_shape *shape = &instance->variables[step->links[i].index].shape;
    if (shape->rank && shape->dims[0] == pdrt_lod_rows(lod)) continue;
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "'%s' has the shape %s, but the sequences have %zu rows",
                     program->variables[step->links[i].index].name, pdrt_shape_format(shape).text,
                     pdrt_lod_rows(lod));
  }
  *out_count = lod->levels[step->sequences.level].sequence_count;
  return PDRT_OK;
}

/* Gives the body `count` rows of each linked variable, from row `start` of its span if there are
 * spans. `parts` is room for a vector for each link. Free the result even if this fails. */
static pdrt_status cut_rows(const pdrt_instance *instance, const pdrt_step *step,
                            const pdrt_span *spans, size_t start, size_t count, pdrt_vector *parts,
                            pdrt_arguments *out_arguments) {
  for (size_t i = 0; i + 1 < step->link_count; i++) {
    const pdrt_instance_variable *whole = &instance->variables[step->links[i].index];
    size_t row_bytes = pdrt_shape_entry_size(&whole->shape) * pdrt_type_size(whole->type);
    parts[i] = (pdrt_vector){.type = whole->type, .shape = whole->shape};
    parts[i].shape.dims[0] = count;
    if (spans) parts[i].span = pdrt_span_part(spans[i], start * row_bytes, count * row_bytes);
  }
  return pdrt_arguments_lend(step->sequences.body, parts, out_arguments);
}

pdrt_status pdrt_body_prepare(const pdrt_arguments *arguments, const pdrt_instance *instance,
                              const pdrt_step *step, size_t *out_bytes) {
  pdrt_program *body = step->sequences.body;
  if (body->revision != step->sequences.body_revision) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the body has changed since it was added");
  }
  size_t longest;
  *out_bytes = 0;
  PDRT_TRY(pdrt_lod_longest(sequences_of(arguments, step)->lod, step->sequences.level, &longest));
  if (!longest) return PDRT_OK;

  pdrt_vector parts[PDRT_MAX_BODY_VECTORS];
  pdrt_arguments lent;
  pdrt_program_memory memory = {0};
  pdrt_status status = cut_rows(instance, step, NULL, 0, longest, parts, &lent);
  if (status == PDRT_OK) status = pdrt_measure(body, &lent, &memory);
  pdrt_arguments_free(&lent);
  const size_t by_mode[] = {[PDRT_MODE_PLAN] = memory.plan_bytes,
                            [PDRT_MODE_COLLECT] = memory.collect_bytes,
                            [PDRT_MODE_KEEP] = memory.keep_bytes};
  *out_bytes = by_mode[body->mode];
  return status;
}

/* A body that suits the longest sequence need not suit a shorter one. */
pdrt_status pdrt_body_check(const pdrt_arguments *arguments, const pdrt_instance *instance,
                            const pdrt_step *step) {
  size_t bytes;
  PDRT_TRY(pdrt_body_prepare(arguments, instance, step, &bytes));
  const pdrt_lod *lod = sequences_of(arguments, step)->lod;
  size_t level = step->sequences.level;
  for (size_t i = 0, checked = 0; i < lod->levels[level].sequence_count; i++) {
    size_t count = pdrt_lod_first_row(lod, level, i + 1) - pdrt_lod_first_row(lod, level, i);
    if (!count || count == checked) continue;
    pdrt_vector parts[PDRT_MAX_BODY_VECTORS];
    pdrt_arguments lent;
    pdrt_instance *inferred = NULL;
    pdrt_status status = cut_rows(instance, step, NULL, 0, count, parts, &lent);
    if (status == PDRT_OK) status = pdrt_instance_get(step->sequences.body, &lent, &inferred);
    if (status == PDRT_OK) status = pdrt_check_run(step->sequences.body, &lent, inferred);
    pdrt_instance_release(inferred);
    pdrt_arguments_free(&lent);
    if (status != PDRT_OK) return pdrt_fail(status, "sequence %zu: %s", i, pdrt_last_error());
    checked = count;
  }
  return PDRT_OK;
}

pdrt_status pdrt_body_run(const pdrt_arguments *arguments, const pdrt_instance *instance,
                          const pdrt_step *step, const pdrt_span *spans, pdrt_stream *stream) {
  const pdrt_lod *lod = sequences_of(arguments, step)->lod;
  size_t level = step->sequences.level;
  for (size_t i = 0; i < lod->levels[level].sequence_count; i++) {
    size_t start = pdrt_lod_first_row(lod, level, i);
    size_t count = pdrt_lod_first_row(lod, level, i + 1) - start;
    if (!count) continue;
    pdrt_vector parts[PDRT_MAX_BODY_VECTORS];
    pdrt_arguments lent;
    pdrt_status status = cut_rows(instance, step, spans, start, count, parts, &lent);
    if (status == PDRT_OK) status = pdrt_run(step->sequences.body, &lent, NULL, stream);
    pdrt_arguments_free(&lent);
    if (status != PDRT_OK) return pdrt_fail(status, "sequence %zu: %s", i, pdrt_last_error());
  }
  return PDRT_OK;
}

/* The host deals with repeated ids, so that no two threads of a kernel write one row and no result
 * depends on their timing. */
#include <pdrt/operations.h>

#include "vector/call.h"
#include "vector/gather.h"
#include "vector/id_groups.h"

enum { TARGET, SOURCE, IDS, POSITIONS, OFFSETS, PARAMETER_COUNT };

static pdrt_value sum_into_old_rows(pdrt_graph *graph) {
  pdrt_value rows = pdrt_graph_gather(graph, SOURCE, POSITIONS);
  pdrt_value sums = pdrt_graph_reduce_segments(graph, PDRT_IR_ROW_SUM, rows, OFFSETS);
  pdrt_value old = pdrt_graph_convert(graph, pdrt_graph_gather(graph, TARGET, IDS),
                                      pdrt_graph_type(graph, sums));
  pdrt_value total = pdrt_graph_apply(graph, PDRT_IR_ADD, old, sums, 0);
  return pdrt_graph_barrier(graph, pdrt_graph_convert(graph, total, graph->forms[TARGET].type));
}

/* The rows that a later one replaces have a bad id, which writes nothing and is not reported. */
static pdrt_value all_rows(pdrt_graph *graph) {
  const pdrt_shape *source = graph->forms[SOURCE].shape;
  pdrt_shape matrix = pdrt_shape_2d(source->dims[0], pdrt_shape_entry_size(source));
  return pdrt_graph_input(graph, SOURCE, &matrix);
}

/* The key is the mode. */
static pdrt_status lower_scatter(const pdrt_op *op, const pdrt_form *forms,
                                 pdrt_lowering *lowering) {
  bool adds = *(const pdrt_scatter_mode *)op->key == PDRT_SCATTER_ADD;
  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value rows = adds ? sum_into_old_rows(&graph) : all_rows(&graph);
  pdrt_graph_store_at(&graph, TARGET, forms[TARGET].shape->dims[0],
                      pdrt_graph_id_column(&graph, IDS), rows);
  return pdrt_graph_lower(&graph, lowering);
}

static const pdrt_op_class scatter_class = {"scatter", lower_scatter};

#define SCATTER_OP(mode, parameter_count) \
  { &scatter_class, parameter_count, &(const pdrt_scatter_mode){mode}, sizeof(pdrt_scatter_mode) }

static const pdrt_op add_op = SCATTER_OP(PDRT_SCATTER_ADD, PARAMETER_COUNT);
static const pdrt_op assign_op = SCATTER_OP(PDRT_SCATTER_ASSIGN, IDS + 1);

static pdrt_status check_arguments(const pdrt_vector *target, const pdrt_vector *source,
                                   size_t id_count, pdrt_scatter_mode mode) {
  if (mode != PDRT_SCATTER_ASSIGN && mode != PDRT_SCATTER_ADD) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a scatter mode", (int)mode);
  }
  if (source->type != target->type || (mode == PDRT_SCATTER_ADD && target->type == PDRT_BOOL)) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "cannot %s rows of %s to %s",
                     mode == PDRT_SCATTER_ADD ? "add" : "assign", pdrt_type_name(source->type),
                     pdrt_type_name(target->type));
  }
  pdrt_shape expected = target->shape;
  expected.dims[0] = id_count;
  if (expected.rank && pdrt_shape_equal(&expected, &source->shape)) return PDRT_OK;
  return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot scatter the shape %s into %s by %zu ids",
                   pdrt_shape_format(&source->shape).text, pdrt_shape_format(&target->shape).text,
                   id_count);
}

static pdrt_status add_rows(pdrt_vector *target, pdrt_vector *source, const int64_t *ids,
                            size_t count, pdrt_stream *stream) {
  pdrt_id_groups groups;
  PDRT_TRY(pdrt_id_groups_make(ids, count, target->shape.dims[0], &groups));
  pdrt_id_tables tables;
  pdrt_status status = pdrt_id_groups_upload(&groups, stream, &tables);
  pdrt_host_free(groups.positions);
  PDRT_TRY(status);
  pdrt_argument arguments[] = {
      PDRT_VECTOR_ARGUMENT(target), PDRT_VECTOR_ARGUMENT(source), PDRT_VECTOR_ARGUMENT(&tables.ids),
      PDRT_VECTOR_ARGUMENT(&tables.positions), PDRT_VECTOR_ARGUMENT(&tables.offsets)};
  status = pdrt_call(&add_op, arguments, stream);
  pdrt_vector_release(tables.whole);
  return status;
}

static pdrt_status assign_rows(pdrt_vector *target, pdrt_vector *source, const int64_t *ids,
                               size_t count, pdrt_stream *stream) {
  pdrt_vector *kept;
  PDRT_TRY(pdrt_vector_stage_ids(stream, count, "row ids", &kept));
  pdrt_status status =
      pdrt_ids_keep_last(ids, count, target->shape.dims[0], (int64_t *)kept->span.address);
  if (status == PDRT_OK) status = pdrt_vector_unstage(stream, "row ids", &kept);
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(target), PDRT_VECTOR_ARGUMENT(source),
                               PDRT_VECTOR_ARGUMENT(kept)};
  if (status == PDRT_OK) status = pdrt_call(&assign_op, arguments, stream);
  pdrt_vector_release(kept);
  return status;
}

pdrt_status pdrt_vector_scatter(pdrt_vector *target, pdrt_vector *source, const int64_t *ids,
                                size_t id_count, pdrt_scatter_mode mode, pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  if (id_count) PDRT_REQUIRE(ids);
  PDRT_TRY(check_arguments(target, source, id_count, mode));
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(target), stream, &stream));
  return (mode == PDRT_SCATTER_ADD ? add_rows : assign_rows)(target, source, ids, id_count, stream);
}

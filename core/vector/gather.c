#include "vector/gather.h"

#include <pdrt/operations.h>

#include "vector/call.h"

static pdrt_status check_ids(const pdrt_form *ids) {
  if (!pdrt_type_is_float(ids->type) && ids->type != PDRT_BOOL) return PDRT_OK;
  return pdrt_fail(PDRT_TYPE_MISMATCH, "ids must be integers, not %s", pdrt_type_name(ids->type));
}

pdrt_value pdrt_graph_id_column(pdrt_graph *graph, size_t ids) {
  pdrt_shape column = pdrt_shape_2d(pdrt_shape_size(graph->forms[ids].shape), 1);
  return pdrt_graph_input(graph, ids, &column);
}

pdrt_value pdrt_graph_gather(pdrt_graph *graph, size_t table, size_t ids) {
  const pdrt_shape *shape = graph->forms[table].shape;
  return pdrt_graph_lookup(graph, table, shape->dims[0], pdrt_shape_entry_size(shape),
                           pdrt_graph_id_column(graph, ids));
}

enum { TARGET, SOURCE, IDS };

static pdrt_status lower_gather(const pdrt_op *op, const pdrt_form *forms,
                                pdrt_lowering *lowering) {
  (void)op;
  PDRT_TRY(check_ids(&forms[IDS]));
  const pdrt_shape *source = forms[SOURCE].shape;
  pdrt_shape shape = *forms[IDS].shape;
  if (!source->rank || shape.rank + source->rank - 1 > PDRT_MAX_RANK) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot gather from the shape %s by ids of shape %s",
                     pdrt_shape_format(source).text, pdrt_shape_format(&shape).text);
  }
  for (size_t i = 1; i < source->rank; i++) shape.dims[shape.rank++] = source->dims[i];
  PDRT_TRY(pdrt_lowering_expect(lowering, forms, TARGET, "the gather's target", forms[SOURCE].type,
                                &shape));
  lowering->checks_ids = true;
  lowering->id_limit = source->dims[0];

  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  if (pdrt_shape_entry_size(source)) {
    pdrt_graph_store(&graph, TARGET, forms[SOURCE].type, pdrt_graph_gather(&graph, SOURCE, IDS));
  } else {
    pdrt_graph_require(&graph, pdrt_graph_checked_ids(&graph, IDS, lowering->id_limit));
  }
  return pdrt_graph_lower(&graph, lowering);
}

const pdrt_op pdrt_gather_op = {&(const pdrt_op_class){"gather", lower_gather}, 3};

pdrt_status pdrt_vector_gather(pdrt_vector *target, pdrt_vector *source, pdrt_vector *ids,
                               pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  PDRT_REQUIRE(ids);
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(target), PDRT_VECTOR_ARGUMENT(source),
                               PDRT_VECTOR_ARGUMENT(ids)};
  return pdrt_call(&pdrt_gather_op, arguments, stream);
}

enum { ROW_OFFSETS, COLUMNS };

/* The key is the range. */
static pdrt_status lower_one_hot(const pdrt_op *op, const pdrt_form *forms,
                                 pdrt_lowering *lowering) {
  PDRT_TRY(check_ids(&forms[IDS]));
  pdrt_shape columns = pdrt_shape_1d(pdrt_shape_size(forms[IDS].shape));
  pdrt_shape offsets = pdrt_shape_1d(columns.dims[0] + 1);
  PDRT_TRY(
      pdrt_lowering_expect(lowering, forms, ROW_OFFSETS, "the row offsets", PDRT_I64, &offsets));
  PDRT_TRY(pdrt_lowering_expect(lowering, forms, COLUMNS, "the columns", PDRT_I64, &columns));
  lowering->checks_ids = true;
  lowering->id_limit = *(const size_t *)op->key;

  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value position = pdrt_graph_coordinate(&graph, PDRT_AXIS_ALL);
  pdrt_graph_store(&graph, ROW_OFFSETS, PDRT_I64, pdrt_graph_pin(&graph, position, &offsets));
  pdrt_graph_store(&graph, COLUMNS, PDRT_I64,
                   pdrt_graph_checked_ids(&graph, IDS, lowering->id_limit));
  return pdrt_graph_lower(&graph, lowering);
}

pdrt_status pdrt_vector_one_hot(pdrt_vector *ids, size_t range, pdrt_stream *stream,
                                pdrt_vector **out_row_offsets, pdrt_vector **out_columns) {
  static const pdrt_op_class class = {"one-hot", lower_one_hot};
  PDRT_REQUIRE(ids);
  PDRT_REQUIRE(out_row_offsets);
  PDRT_REQUIRE(out_columns);
  if (range > INT64_MAX) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "%s: the range %zu does not fit in i64", __func__, range);
  }
  pdrt_op op = {&class, 3, &range, sizeof range};
  pdrt_argument arguments[] = {PDRT_NEW_ARGUMENT(out_row_offsets), PDRT_NEW_ARGUMENT(out_columns),
                               PDRT_VECTOR_ARGUMENT(ids)};
  return pdrt_call(&op, arguments, stream);
}

#include "vector/pool.h"

#include "ir/graph.h"
#include "vector/call.h"
#include "vector/lod.h"

enum { TARGET, SOURCE, OFFSETS, PARAMETER_COUNT };

static pdrt_type pooled_type(pdrt_pooling pooling, pdrt_type source) {
  if (pooling == PDRT_POOL_MAX || pdrt_type_is_float(source)) return source;
  return pooling == PDRT_POOL_SUM ? PDRT_I64 : PDRT_F64;
}

/* The rows of each sequence as an f64 column, with 1 for an empty one. */
static pdrt_value divisors(pdrt_graph *graph, size_t sequences) {
  pdrt_shape column = pdrt_shape_2d(sequences, 1);
  pdrt_value one = pdrt_graph_constant(graph, PDRT_I64, pdrt_integer(1));
  pdrt_value index = pdrt_graph_pin(graph, pdrt_graph_coordinate(graph, PDRT_AXIS_ROW), &column);
  pdrt_value next = pdrt_graph_apply(graph, PDRT_IR_ADD, index, one, 0);
  pdrt_value start = pdrt_graph_lookup(graph, OFFSETS, sequences + 1, 1, index);
  pdrt_value end = pdrt_graph_lookup(graph, OFFSETS, sequences + 1, 1, next);
  pdrt_value rows = pdrt_graph_apply(graph, PDRT_IR_SUBTRACT, end, start, 0);
  rows = pdrt_graph_apply(graph, PDRT_IR_MAXIMUM, rows, one, 0);
  return pdrt_graph_convert(graph, rows, PDRT_F64);
}

static pdrt_value pool(pdrt_graph *graph, pdrt_pooling pooling, size_t sequences) {
  const pdrt_form *source = &graph->forms[SOURCE];
  pdrt_shape matrix = pdrt_shape_2d(source->shape->dims[0], pdrt_shape_entry_size(source->shape));
  pdrt_value rows = pdrt_graph_input(graph, SOURCE, &matrix);
  if (source->type == PDRT_BOOL) rows = pdrt_graph_convert(graph, rows, PDRT_I32);
  pdrt_ir_opcode opcode = pooling == PDRT_POOL_MAX ? PDRT_IR_ROW_MAX : PDRT_IR_ROW_SUM;
  pdrt_value pooled = pdrt_graph_reduce_segments(graph, opcode, rows, OFFSETS);
  if (pooling != PDRT_POOL_MEAN) return pooled;
  pooled = pdrt_graph_convert(graph, pooled, PDRT_F64);
  return pdrt_graph_apply(graph, PDRT_IR_DIVIDE, pooled, divisors(graph, sequences), 0);
}

/* The key is the pooling. */
static pdrt_status lower_pool(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *lowering) {
  pdrt_pooling pooling = *(const pdrt_pooling *)op->key;
  pdrt_shape shape = *forms[SOURCE].shape;
  shape.dims[0] = pdrt_shape_size(forms[OFFSETS].shape) - 1;
  pdrt_type type = pooled_type(pooling, forms[SOURCE].type);
  PDRT_TRY(pdrt_lowering_expect(lowering, forms, TARGET, "the pooling's target", type, &shape));

  pdrt_graph graph;
  pdrt_graph_start(&graph, forms);
  pdrt_value pooled = pdrt_graph_convert(&graph, pool(&graph, pooling, shape.dims[0]), type);
  pdrt_graph_store(&graph, TARGET, type, pooled);
  return pdrt_graph_lower(&graph, lowering);
}

pdrt_status pdrt_pool_op(pdrt_pooling pooling, const pdrt_op **out_op) {
  static const pdrt_op_class class = {"pool", lower_pool};
  static const pdrt_pooling keys[] = {PDRT_POOL_SUM, PDRT_POOL_MEAN, PDRT_POOL_MAX};
  static const pdrt_op ops[] = {{&class, PARAMETER_COUNT, &keys[PDRT_POOL_SUM], sizeof *keys},
                                {&class, PARAMETER_COUNT, &keys[PDRT_POOL_MEAN], sizeof *keys},
                                {&class, PARAMETER_COUNT, &keys[PDRT_POOL_MAX], sizeof *keys}};
  if ((size_t)pooling >= PDRT_COUNT_OF(ops)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a pooling", (int)pooling);
  }
  *out_op = &ops[pooling];
  return PDRT_OK;
}

pdrt_status pdrt_pool_offsets(const pdrt_vector *source, size_t level, pdrt_stream *stream,
                              pdrt_vector **out_offsets) {
  const pdrt_lod *lod = source->lod;
  PDRT_TRY(pdrt_lod_check_level(lod, level));
  size_t count = lod->levels[level].sequence_count + 1;
  int64_t *rows = PDRT_NEW_ARRAY(int64_t, count);
  if (!rows) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < count; i++) rows[i] = (int64_t)pdrt_lod_first_row(lod, level, i);
  pdrt_status status = pdrt_vector_upload_ids(stream, rows, count, "pool", out_offsets);
  pdrt_host_free(rows);
  return status;
}

pdrt_status pdrt_vector_pool(pdrt_vector *target, pdrt_vector *source, size_t level,
                             pdrt_pooling pooling, pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  const pdrt_op *op;
  PDRT_TRY(pdrt_pool_op(pooling, &op));
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(target), stream, &stream));
  pdrt_vector *offsets;
  PDRT_TRY(pdrt_pool_offsets(source, level, stream, &offsets));
  pdrt_argument arguments[] = {PDRT_VECTOR_ARGUMENT(target), PDRT_VECTOR_ARGUMENT(source),
                               PDRT_VECTOR_ARGUMENT(offsets)};
  pdrt_status status = pdrt_call(op, arguments, stream);
  pdrt_vector_release(offsets);
  return status;
}

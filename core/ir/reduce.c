/* Reductions as graph nodes. A long one becomes a tower of short ones, a level for each level of
 * the tree in ir.h, so that a backend can spread each level over all its threads with no scratch of
 * its own. */
#include "base/shape.h"
#include "ir/graph.h"

static pdrt_type accumulator_type(pdrt_ir_opcode opcode, pdrt_type type) {
  if (opcode != PDRT_IR_ROW_SUM) return type;
  return pdrt_type_is_float(type) ? PDRT_F64 : PDRT_I64;
}

static size_t chunk_count(size_t count) {
  return (count + PDRT_IR_SUM_CHUNK - 1) / PDRT_IR_SUM_CHUNK;
}

static pdrt_ir_instruction reduction(const pdrt_graph *graph, pdrt_ir_opcode opcode,
                                     pdrt_value value) {
  /* A sum widens by itself. */
  const pdrt_ir_instruction *cast = &pdrt_graph_node(graph, value)->code;
  pdrt_type type = accumulator_type(opcode, (pdrt_type)cast->type);
  if (opcode == PDRT_IR_ROW_SUM && cast->opcode == PDRT_IR_CAST && cast->type == type) {
    pdrt_type from = pdrt_graph_type(graph, cast->arguments[0]);
    if (from == (type == PDRT_F64 ? PDRT_F32 : PDRT_I32)) value = cast->arguments[0];
  }
  return (pdrt_ir_instruction){(uint16_t)opcode, (uint8_t)type, .arguments = {value}};
}

static pdrt_ir_instruction segment_reduction(const pdrt_graph *graph, pdrt_ir_opcode opcode,
                                             pdrt_value value) {
  pdrt_ir_instruction code = reduction(graph, opcode, value);
  code.opcode = (uint16_t)(opcode - PDRT_IR_ROW_SUM + PDRT_IR_SEGMENT_SUM);
  return code;
}

static pdrt_value zeros(pdrt_graph *graph, pdrt_type type, const pdrt_shape *shape) {
  return pdrt_graph_pin(graph, pdrt_graph_constant(graph, type, pdrt_integer(0)), shape);
}

static pdrt_value reduce_all(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                             const pdrt_shape *result) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_ir_instruction code = reduction(graph, opcode, value);
  size_t chunks = chunk_count(pdrt_shape_size(&shape));
  if (chunks == 1 && pdrt_shape_rows(&shape) == 1) return pdrt_graph_add(graph, code, result);

  code.opcode = PDRT_NODE_CHUNKS;
  code.slot = (uint16_t)opcode;
  if (chunks == 1) return pdrt_graph_add(graph, code, result);
  shape = pdrt_shape_1d(chunks);
  return reduce_all(graph, opcode, pdrt_graph_add(graph, code, &shape), result);
}

static pdrt_value reduce_columns(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                                 const pdrt_shape *result) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_ir_instruction code = segment_reduction(graph, opcode, value);
  size_t chunks = chunk_count(pdrt_shape_rows(&shape));
  code.bits = PDRT_IR_SUM_CHUNK;
  if (chunks == 1) return pdrt_graph_add(graph, code, result);

  code.flags = opcode == PDRT_IR_ROW_SUM ? PDRT_IR_CHUNK : 0;
  shape = pdrt_shape_2d(chunks, pdrt_shape_columns(&shape));
  return reduce_columns(graph, opcode, pdrt_graph_add(graph, code, &shape), result);
}

pdrt_value pdrt_graph_reduce(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_axis axis,
                             pdrt_value value) {
  value = pdrt_graph_settle(graph, value);
  if (graph->status != PDRT_OK) return 0;
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_shape result = {0};
  size_t count = pdrt_shape_size(&shape);
  if (axis == PDRT_AXIS_ROW) {
    result = shape;
    if (shape.rank) result.dims[shape.rank - 1] = 1;
    count = pdrt_shape_columns(&shape);
  } else if (axis == PDRT_AXIS_COLUMN) {
    result = pdrt_shape_1d(pdrt_shape_columns(&shape));
    count = pdrt_shape_rows(&shape);
  }

  if (!count && opcode != PDRT_IR_ROW_SUM) {
    return pdrt_graph_fail(graph, pdrt_fail(PDRT_SHAPE_MISMATCH, "an empty %s has no %s",
                                            axis == PDRT_AXIS_ROW ? "row" : "vector",
                                            opcode == PDRT_IR_ROW_MIN ? "minimum" : "maximum"));
  }
  if (!pdrt_shape_size(&shape)) {
    return zeros(graph, accumulator_type(opcode, pdrt_graph_type(graph, value)), &result);
  }
  if (pdrt_shape_size(&result) == 1) return reduce_all(graph, opcode, value, &result);
  if (axis == PDRT_AXIS_COLUMN) return reduce_columns(graph, opcode, value, &result);
  return pdrt_graph_add(graph, reduction(graph, opcode, value), &result);
}

pdrt_value pdrt_graph_position(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_axis axis,
                               pdrt_value value) {
  value = pdrt_graph_settle(graph, value);
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_value extreme = pdrt_graph_reduce(graph, opcode, axis, value);
  pdrt_value is_match;
  if (pdrt_type_is_float(pdrt_graph_type(graph, value))) {
    /* Comparing bits tells the zeros apart. If there is a NaN, no number equals the extreme. */
    pdrt_value bits = pdrt_graph_apply(graph, PDRT_IR_BIT_CAST, value, 0, 0);
    pdrt_value wanted = pdrt_graph_apply(graph, PDRT_IR_BIT_CAST, extreme, 0, 0);
    pdrt_value is_nan = pdrt_graph_apply(graph, PDRT_IR_NOT_EQUAL, value, value, 0);
    is_match = pdrt_graph_apply(graph, PDRT_IR_EQUAL, bits, wanted, 0);
    is_match = pdrt_graph_apply(graph, PDRT_IR_OR, is_match, is_nan, 0);
  } else {
    is_match = pdrt_graph_apply(graph, PDRT_IR_EQUAL, value, extreme, 0);
  }

  /* Narrow positions go twice as fast. */
  size_t count = axis == PDRT_AXIS_ROW ? pdrt_shape_columns(&shape) : pdrt_shape_size(&shape);
  pdrt_type type = count < INT32_MAX ? PDRT_I32 : PDRT_I64;
  pdrt_value position =
      pdrt_graph_coordinate(graph, axis == PDRT_AXIS_ROW ? PDRT_AXIS_COLUMN : axis);
  position = pdrt_graph_convert(graph, pdrt_graph_pin(graph, position, &shape), type);
  pdrt_value beyond =
      pdrt_graph_constant(graph, type, pdrt_integer(type == PDRT_I32 ? INT32_MAX : INT64_MAX));
  position = pdrt_graph_apply(graph, PDRT_IR_SELECT, is_match, position, beyond);
  return pdrt_graph_convert(graph, pdrt_graph_reduce(graph, PDRT_IR_ROW_MIN, axis, position),
                            PDRT_I64);
}

pdrt_value pdrt_graph_reduce_segments(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                                      size_t offsets) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_shape result =
      pdrt_shape_2d(pdrt_shape_size(graph->forms[offsets].shape) - 1, pdrt_shape_columns(&shape));
  pdrt_ir_instruction code = segment_reduction(graph, opcode, value);
  if (!pdrt_shape_size(&shape)) return zeros(graph, (pdrt_type)code.type, &result);
  code.slot = (uint16_t)offsets;
  return pdrt_graph_add(graph, code, &result);
}

/* Reductions as graph nodes. A long one becomes a tower of short ones, a level for each level of
 * the tree in ir.h, so that a backend can spread each level over all its threads with no scratch of
 * its own. */
#include "base/shape.h"
#include "ir/graph.h"
#include "ir/view.h"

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

/* A sum starts at +0. */
static pdrt_value reduce_one(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value) {
  if (opcode != PDRT_IR_ROW_SUM) return value;
  pdrt_type type = pdrt_graph_type(graph, value);
  pdrt_value sum = pdrt_graph_apply(graph, PDRT_IR_ADD, value,
                                    pdrt_graph_constant(graph, type, pdrt_integer(0)), 0);
  return pdrt_graph_convert(graph, sum, accumulator_type(opcode, type));
}

static pdrt_value reduce_chunks(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                                const pdrt_shape *result) {
  pdrt_ir_instruction code = reduction(graph, opcode, value);
  code.opcode = PDRT_NODE_CHUNKS;
  code.slot = (uint16_t)opcode;
  return pdrt_graph_add(graph, code, result);
}

static pdrt_value reduce_all(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                             const pdrt_shape *result) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  size_t chunks = chunk_count(pdrt_shape_size(&shape));
  if (chunks == 1 && pdrt_shape_rows(&shape) == 1) {
    return pdrt_graph_add(graph, reduction(graph, opcode, value), result);
  }
  if (chunks == 1) return reduce_chunks(graph, opcode, value, result);
  shape = pdrt_shape_1d(chunks);
  return reduce_all(graph, opcode, reduce_chunks(graph, opcode, value, &shape), result);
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
  if (axis == PDRT_AXIS_ROW && count == 1) return reduce_one(graph, opcode, value);
  if (pdrt_shape_size(&result) == 1) return reduce_all(graph, opcode, value, &result);
  if (axis == PDRT_AXIS_COLUMN) return reduce_columns(graph, opcode, value, &result);
  return pdrt_graph_add(graph, reduction(graph, opcode, value), &result);
}

/* ---- Positions ---- */

#define FEW_CHUNKS ((size_t)8)

/* For a value of any size and shape: the least of the positions where it matches. */
static pdrt_value least_match(pdrt_graph *graph, pdrt_value value, pdrt_value extreme,
                              const pdrt_shape *result) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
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
  pdrt_type type = pdrt_shape_size(&shape) < INT32_MAX ? PDRT_I32 : PDRT_I64;
  pdrt_value position = pdrt_graph_coordinate(graph, PDRT_AXIS_ALL);
  position = pdrt_graph_convert(graph, pdrt_graph_pin(graph, position, &shape), type);
  pdrt_value beyond =
      pdrt_graph_constant(graph, type, pdrt_integer(type == PDRT_I32 ? INT32_MAX : INT64_MAX));
  position = pdrt_graph_apply(graph, PDRT_IR_SELECT, is_match, position, beyond);
  return pdrt_graph_convert(graph, reduce_all(graph, PDRT_IR_ROW_MIN, position, result), PDRT_I64);
}

static bool is_contiguous_input(const pdrt_graph *graph, pdrt_value value) {
  const pdrt_ir_instruction *code = &pdrt_graph_node(graph, value)->code;
  if (code->opcode != PDRT_IR_LOAD) return false;
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_layout view = pdrt_view_of_form(&graph->forms[code->slot], &shape);
  ptrdiff_t stride;
  return pdrt_view_collapses(&view, &shape, shape.rank, &stride) && stride == 1;
}

/* Reads a long input once, for each chunk's extreme, and then only the first chunk that wins. */
static pdrt_value position_by_chunks(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value input) {
  pdrt_shape shape = pdrt_graph_shape(graph, input);
  size_t size = pdrt_shape_size(&shape);
  shape = pdrt_shape_1d(chunk_count(size));
  pdrt_value start = pdrt_graph_position(graph, opcode, PDRT_AXIS_ALL,
                                         reduce_chunks(graph, opcode, input, &shape));
  start = pdrt_graph_apply(graph, PDRT_IR_MULTIPLY, start,
                           pdrt_graph_size(graph, PDRT_IR_SUM_CHUNK), 0);
  start = pdrt_graph_apply(graph, PDRT_IR_MINIMUM, start,
                           pdrt_graph_size(graph, size - PDRT_IR_SUM_CHUNK), 0);
  start = pdrt_graph_barrier(graph, start);
  pdrt_value window =
      pdrt_graph_window(graph, pdrt_graph_node(graph, input)->code.slot, PDRT_IR_SUM_CHUNK, start);
  return pdrt_graph_apply(graph, PDRT_IR_ADD, start,
                          pdrt_graph_position(graph, opcode, PDRT_AXIS_ALL, window), 0);
}

pdrt_value pdrt_graph_position(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_axis axis,
                               pdrt_value value) {
  value = pdrt_graph_settle(graph, value);
  pdrt_value extreme = pdrt_graph_reduce(graph, opcode, axis, value);
  if (graph->status != PDRT_OK) return 0;
  pdrt_shape shape = pdrt_graph_shape(graph, value), result = pdrt_graph_shape(graph, extreme);
  size_t size = pdrt_shape_size(&shape), searches = pdrt_shape_size(&result);
  if (size == searches) return zeros(graph, PDRT_I64, &result);

  /* One search is left to one thread only while it is short. */
  if (searches > 1 || (pdrt_shape_rows(&shape) == 1 && size <= FEW_CHUNKS * PDRT_IR_SUM_CHUNK)) {
    extreme = pdrt_graph_add(graph, reduction(graph, opcode, value), &result);
    pdrt_ir_instruction find = {PDRT_IR_ROW_FIND, PDRT_I64, .arguments = {value, extreme}};
    return pdrt_graph_add(graph, find, &result);
  }
  if (size <= PDRT_IR_SUM_CHUNK || !is_contiguous_input(graph, value)) {
    return least_match(graph, value, extreme, &result);
  }
  return pdrt_graph_pin(graph, position_by_chunks(graph, opcode, value), &result);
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

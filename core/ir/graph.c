#include "ir/graph.h"

#include <string.h>

#include "base/host_memory.h"
#include "base/shape.h"
#include "ir/scalar_code.h"

enum { MAX_NODES = 16384, MAX_SHAPES = 1024 };

static const pdrt_shape no_shape;

void pdrt_graph_start(pdrt_graph *graph, const pdrt_form *forms) {
  *graph = (pdrt_graph){.forms = forms, .node_count = 1};
}

void pdrt_graph_free(pdrt_graph *graph) {
  pdrt_host_free(graph->nodes);
  pdrt_host_free(graph->shapes);
  pdrt_host_free(graph->sinks);
}

pdrt_value pdrt_graph_fail(pdrt_graph *graph, pdrt_status status) {
  if (graph->status == PDRT_OK) graph->status = status;
  return 0;
}

const pdrt_node *pdrt_graph_node(const pdrt_graph *graph, pdrt_value value) {
  static const pdrt_node none = {.code.opcode = PDRT_NODE_COORDINATE};
  return value ? &graph->nodes[value] : &none;
}

pdrt_type pdrt_graph_type(const pdrt_graph *graph, pdrt_value value) {
  return (pdrt_type)pdrt_graph_node(graph, value)->code.type;
}

pdrt_shape pdrt_graph_shape(const pdrt_graph *graph, pdrt_value value) {
  return value ? graph->shapes[graph->nodes[value].shape] : no_shape;
}

unsigned pdrt_node_arity(const pdrt_node *node) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(node->code.opcode);
  return info ? info->arity : node->code.opcode != PDRT_NODE_COORDINATE;
}

static pdrt_status fail_too_large(void) {
  return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the expression is too large; split it in several");
}

static pdrt_status intern_shape(pdrt_graph *graph, const pdrt_shape *shape, uint16_t *out_index) {
  size_t index = 0;
  while (index < graph->shape_count && !pdrt_shape_equal(&graph->shapes[index], shape)) index++;
  if (index == graph->shape_count) {
    /* Scratch may hold any value, in its widest type. */
    size_t bytes;
    PDRT_TRY(pdrt_shape_bytes(PDRT_F64, shape, &bytes));
    if (index == MAX_SHAPES) return fail_too_large();
    PDRT_TRY(PDRT_RESERVE(graph->shapes, graph->shape_capacity, index + 1));
    graph->shapes[graph->shape_count++] = *shape;
  }
  *out_index = (uint16_t)index;
  return PDRT_OK;
}

static size_t bucket_of(const pdrt_node *node) {
  uint64_t words[3];
  memcpy(words, &node->code, sizeof words);
  uint64_t hash = node->shape;
  for (size_t i = 0; i < 3; i++) hash = (hash ^ words[i] ^ hash >> 32) * 0x9e3779b97f4a7c15u;
  return (hash >> 40) % PDRT_GRAPH_BUCKETS;
}

static bool is_arithmetic(unsigned opcode) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(opcode);
  return info && info->form >= PDRT_IR_FORM_PLAIN && info->form <= PDRT_IR_FORM_CONVERT;
}

static void classify(const pdrt_graph *graph, pdrt_node *node) {
  unsigned opcode = node->code.opcode;
  node->is_on_host =
      opcode == PDRT_IR_CONSTANT || opcode == PDRT_IR_SCALAR || is_arithmetic(opcode);
  node->is_floating = opcode == PDRT_NODE_COORDINATE && !graph->shapes[node->shape].rank;
  for (unsigned i = 0; i < pdrt_node_arity(node); i++) {
    const pdrt_node *argument = pdrt_graph_node(graph, node->code.arguments[i]);
    node->is_on_host &= argument->is_on_host && pdrt_scalar_code_takes(argument->code.type);
    node->is_floating |= argument->is_floating;
  }
}

pdrt_value pdrt_graph_add(pdrt_graph *graph, pdrt_ir_instruction code, const pdrt_shape *shape) {
  pdrt_node node = {.code = code, .place = graph->place};
  if (graph->status == PDRT_OK) graph->status = intern_shape(graph, shape, &node.shape);
  if (graph->status != PDRT_OK) return 0;

  pdrt_value *bucket = &graph->buckets[bucket_of(&node)];
  for (pdrt_value old = *bucket; old; old = graph->nodes[old].next_in_bucket) {
    const pdrt_node *other = &graph->nodes[old];
    if (other->shape == node.shape && memcmp(&other->code, &code, sizeof code) == 0) return old;
  }
  if (graph->node_count == MAX_NODES) return pdrt_graph_fail(graph, fail_too_large());
  graph->status = PDRT_RESERVE(graph->nodes, graph->node_capacity, graph->node_count + 16);
  if (graph->status != PDRT_OK) return 0;
  classify(graph, &node);
  node.next_in_bucket = *bucket;
  graph->nodes[graph->node_count] = node;
  return *bucket = (pdrt_value)graph->node_count++;
}

/* ---- Sources ---- */

static pdrt_value add_constant(pdrt_graph *graph, unsigned type, uint64_t bits) {
  pdrt_ir_instruction code = {PDRT_IR_CONSTANT, (uint8_t)type, .bits = bits};
  return pdrt_graph_add(graph, code, &no_shape);
}

pdrt_value pdrt_graph_constant(pdrt_graph *graph, pdrt_type type, pdrt_scalar value) {
  return pdrt_graph_convert(graph, add_constant(graph, value.type, pdrt_scalar_bits(value)), type);
}

pdrt_value pdrt_graph_size(pdrt_graph *graph, size_t size) {
  pdrt_ir_instruction code = {PDRT_IR_CONSTANT, PDRT_I64, .flags = PDRT_NODE_OPAQUE, .bits = size};
  return pdrt_graph_add(graph, code, &no_shape);
}

pdrt_value pdrt_graph_scalar(pdrt_graph *graph, size_t parameter) {
  pdrt_ir_instruction code = {PDRT_IR_SCALAR, (uint8_t)graph->forms[parameter].type,
                              .slot = (uint16_t)parameter};
  return pdrt_graph_add(graph, code, &no_shape);
}

pdrt_value pdrt_graph_input(pdrt_graph *graph, size_t parameter, const pdrt_shape *shape) {
  const pdrt_form *form = &graph->forms[parameter];
  pdrt_ir_instruction code = {PDRT_IR_LOAD, (uint8_t)pdrt_ir_value_type(form->type),
                              .slot = (uint16_t)parameter};
  return pdrt_graph_add(graph, code, shape ? shape : form->shape);
}

pdrt_value pdrt_graph_lookup(pdrt_graph *graph, size_t parameter, size_t height, size_t columns,
                             pdrt_value index) {
  if (!index) return 0;
  pdrt_shape shape = pdrt_graph_shape(graph, index);
  if (columns != 1) shape.dims[shape.rank - 1] = columns;
  pdrt_ir_instruction code = {PDRT_IR_LOAD_AT,
                              (uint8_t)pdrt_ir_value_type(graph->forms[parameter].type),
                              .arguments = {index}, .slot = (uint16_t)parameter, .bits = height};
  return pdrt_graph_add(graph, code, &shape);
}

pdrt_value pdrt_graph_window(pdrt_graph *graph, size_t parameter, size_t length, pdrt_value start) {
  const pdrt_form *form = &graph->forms[parameter];
  pdrt_ir_instruction code = {
      PDRT_IR_LOAD_AT,           (uint8_t)pdrt_ir_value_type(form->type),
      .arguments = {start},      .slot = (uint16_t)parameter,
      .flags = PDRT_NODE_WINDOW, .bits = pdrt_shape_size(form->shape) - length + 1};
  pdrt_shape shape = pdrt_shape_1d(length);
  return pdrt_graph_add(graph, code, &shape);
}

pdrt_value pdrt_graph_checked_ids(pdrt_graph *graph, size_t parameter, size_t height) {
  const pdrt_form *form = &graph->forms[parameter];
  pdrt_value ids = pdrt_graph_convert(graph, pdrt_graph_input(graph, parameter, NULL), PDRT_I64);
  pdrt_ir_instruction code = {PDRT_IR_LOAD_AT,          (uint8_t)pdrt_ir_value_type(form->type),
                              .arguments = {ids},       .slot = (uint16_t)parameter,
                              .flags = PDRT_NODE_PROBE, .bits = height};
  pdrt_value probe = pdrt_graph_convert(graph, pdrt_graph_add(graph, code, form->shape), PDRT_I64);
  pdrt_value zero = add_constant(graph, PDRT_I64, 0);
  pdrt_value is_good = pdrt_graph_apply(
      graph, PDRT_IR_AND, pdrt_graph_apply(graph, PDRT_IR_LESS_EQUAL, zero, ids, 0),
      pdrt_graph_apply(graph, PDRT_IR_LESS, ids, pdrt_graph_size(graph, height), 0), 0);
  /* The probe is there to fault. It gives 0 for a bad id. */
  return pdrt_graph_apply(graph, PDRT_IR_SELECT, is_good, ids, probe);
}

pdrt_value pdrt_graph_random(pdrt_graph *graph, pdrt_type type, pdrt_value key, pdrt_value counter,
                             const pdrt_shape *shape) {
  pdrt_ir_instruction code = {PDRT_IR_RANDOM, (uint8_t)type, .arguments = {key, counter}};
  return pdrt_graph_add(graph, code, shape);
}

pdrt_value pdrt_graph_coordinate(pdrt_graph *graph, pdrt_axis axis) {
  pdrt_ir_instruction code = {PDRT_NODE_COORDINATE, PDRT_I64, .slot = (uint16_t)axis};
  return pdrt_graph_add(graph, code, &no_shape);
}

/* ---- Arithmetic ---- */

pdrt_value pdrt_graph_compute(pdrt_graph *graph, pdrt_ir_instruction code) {
  if (graph->status != PDRT_OK) return 0;
  pdrt_shape shape = no_shape;
  uint64_t bits[3] = {0};
  bool folds = true;
  for (unsigned i = 0; i < pdrt_ir_describe(code.opcode)->arity; i++) {
    const pdrt_node *argument = pdrt_graph_node(graph, code.arguments[i]);
    const pdrt_shape *other = &graph->shapes[argument->shape];
    if (!pdrt_shape_broadcast(&shape, other, &shape)) {
      return pdrt_graph_fail(
          graph, pdrt_fail(PDRT_SHAPE_MISMATCH, "the shapes %s and %s do not broadcast",
                           pdrt_shape_format(&shape).text, pdrt_shape_format(other).text));
    }
    folds &= argument->code.opcode == PDRT_IR_CONSTANT && !argument->code.flags &&
             pdrt_scalar_code_takes(argument->code.type);
    bits[i] = argument->code.bits;
  }
  if (!folds) return pdrt_graph_add(graph, code, &shape);

  uint64_t result = 0;
  graph->status =
      pdrt_scalar_code_step(&code, pdrt_graph_type(graph, code.arguments[0]), bits, &result);
  return add_constant(graph, code.type, result);
}

static pdrt_type result_type(pdrt_ir_opcode opcode, pdrt_type a, pdrt_type b) {
  if (pdrt_ir_describe(opcode)->form == PDRT_IR_FORM_COMPARE) return PDRT_BOOL;
  if (opcode == PDRT_IR_SELECT) return b;
  if (opcode == PDRT_IR_ROUND_F16 || opcode == PDRT_IR_ROUND_BF16) return PDRT_F32;
  if (opcode != PDRT_IR_BIT_CAST && opcode != PDRT_IR_NORMAL) return a;
  if (pdrt_type_size(a) == 4) return a == PDRT_F32 ? PDRT_I32 : PDRT_F32;
  return a == PDRT_F64 ? PDRT_I64 : PDRT_F64;
}

pdrt_value pdrt_graph_apply(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value a, pdrt_value b,
                            pdrt_value c) {
  pdrt_type type = result_type(opcode, pdrt_graph_type(graph, a), pdrt_graph_type(graph, b));
  return pdrt_graph_compute(
      graph, (pdrt_ir_instruction){(uint16_t)opcode, (uint8_t)type, .arguments = {a, b, c}});
}

/* Whether the node is known to hold only values that memory of the narrow `type` can. */
static bool is_exactly(const pdrt_graph *graph, pdrt_value value, pdrt_type type) {
  const pdrt_ir_instruction *code = &pdrt_graph_node(graph, value)->code;
  if (code->opcode == PDRT_IR_LOAD || code->opcode == PDRT_IR_LOAD_AT) {
    return graph->forms[code->slot].type == type;
  }
  if (type != PDRT_U8) {
    if (code->opcode == PDRT_IR_ABS || code->opcode == PDRT_IR_NEGATE) {
      code = &pdrt_graph_node(graph, code->arguments[0])->code;
      if (code->opcode == PDRT_IR_LOAD) return graph->forms[code->slot].type == type;
    }
    return code->opcode == (type == PDRT_F16 ? PDRT_IR_ROUND_F16 : PDRT_IR_ROUND_BF16);
  }
  const pdrt_ir_instruction *mask = &pdrt_graph_node(graph, code->arguments[1])->code;
  return code->opcode == PDRT_IR_AND && code->type == PDRT_I32 &&
         mask->opcode == PDRT_IR_CONSTANT && mask->bits <= UINT8_MAX;
}

static pdrt_value convert_to_u8(pdrt_graph *graph, pdrt_value value) {
  pdrt_type from = pdrt_graph_type(graph, value);
  pdrt_value whole = pdrt_graph_convert(graph, value, PDRT_I32);
  if (from == PDRT_BOOL) return whole;
  pdrt_value largest = add_constant(graph, PDRT_I32, UINT8_MAX);
  if (!pdrt_type_is_float(from)) return pdrt_graph_apply(graph, PDRT_IR_AND, whole, largest, 0);
  whole = pdrt_graph_apply(graph, PDRT_IR_MAXIMUM, whole, add_constant(graph, PDRT_I32, 0), 0);
  return pdrt_graph_apply(graph, PDRT_IR_MINIMUM, whole, largest, 0);
}

/* The same number in the type that is the cheapest to convert from. */
static pdrt_value narrowest_equal(pdrt_graph *graph, pdrt_value value) {
  const pdrt_node *node = pdrt_graph_node(graph, value);
  if (node->code.opcode == PDRT_IR_CAST && node->code.type == PDRT_F64 &&
      pdrt_graph_type(graph, node->code.arguments[0]) == PDRT_F32) {
    return node->code.arguments[0];
  }
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  bool is_short_coordinate = value && node->code.opcode == PDRT_NODE_COORDINATE &&
                             !node->is_floating && pdrt_shape_size(&shape) <= INT32_MAX;
  return is_short_coordinate ? pdrt_graph_convert(graph, value, PDRT_I32) : value;
}

pdrt_value pdrt_graph_convert(pdrt_graph *graph, pdrt_value value, pdrt_type type) {
  pdrt_type from = pdrt_graph_type(graph, value);
  if (from == type) return value;
  if (type == PDRT_I32 && value && graph->nodes[value].code.opcode == PDRT_NODE_COORDINATE) {
    pdrt_ir_instruction narrow = graph->nodes[value].code;
    pdrt_shape shape = pdrt_graph_shape(graph, value);
    narrow.type = PDRT_I32;
    return pdrt_graph_add(graph, narrow, &shape);
  }
  if (type == pdrt_ir_value_type(type)) {
    value = narrowest_equal(graph, value);
    if (pdrt_graph_type(graph, value) == type) return value;
    return pdrt_graph_compute(
        graph, (pdrt_ir_instruction){PDRT_IR_CAST, (uint8_t)type, .arguments = {value}});
  }
  if (is_exactly(graph, value, type)) return value;
  if (type == PDRT_U8) return convert_to_u8(graph, value);
  if (from == PDRT_BOOL) return pdrt_graph_convert(graph, value, PDRT_F32);
  return pdrt_graph_apply(graph, type == PDRT_F16 ? PDRT_IR_ROUND_F16 : PDRT_IR_ROUND_BF16, value,
                          0, 0);
}

/* Makes a copy of all that floats in `value`, with the coordinates of `shape`. */
static pdrt_value fix_coordinates(pdrt_graph *graph, pdrt_value value, const pdrt_shape *shape) {
  pdrt_value *copies = PDRT_NEW_ARRAY(pdrt_value, (size_t)value + 1);
  if (!copies) return pdrt_graph_fail(graph, PDRT_OUT_OF_HOST_MEMORY);
  copies[value] = value;
  for (pdrt_value i = value; i; i--) {
    const pdrt_node *node = &graph->nodes[i];
    for (unsigned j = 0; copies[i] && node->is_floating && j < pdrt_node_arity(node); j++) {
      copies[node->code.arguments[j]] = node->code.arguments[j];
    }
  }
  for (pdrt_value i = 1; i <= value; i++) {
    if (!copies[i] || !graph->nodes[i].is_floating) continue;
    pdrt_ir_instruction code = graph->nodes[i].code;
    for (unsigned j = 0; j < 3; j++) code.arguments[j] = copies[code.arguments[j]];
    if (code.opcode == PDRT_IR_CAST) {
      copies[i] = pdrt_graph_convert(graph, code.arguments[0], code.type);
    } else if (code.opcode != PDRT_NODE_COORDINATE) {
      copies[i] = pdrt_graph_compute(graph, code);
    } else {
      copies[i] =
          shape->rank ? pdrt_graph_add(graph, code, shape) : add_constant(graph, code.type, 0);
    }
  }
  pdrt_value fixed = copies[value];
  pdrt_host_free(copies);
  return fixed;
}

pdrt_value pdrt_graph_pin(pdrt_graph *graph, pdrt_value value, const pdrt_shape *shape) {
  if (pdrt_graph_node(graph, value)->is_floating) value = fix_coordinates(graph, value, shape);
  pdrt_shape own = pdrt_graph_shape(graph, value);
  if (pdrt_shape_equal(&own, shape)) return value;
  pdrt_ir_instruction code = {PDRT_NODE_BROADCAST, (uint8_t)pdrt_graph_type(graph, value),
                              .arguments = {value}};
  return pdrt_graph_add(graph, code, shape);
}

pdrt_value pdrt_graph_settle(pdrt_graph *graph, pdrt_value value) {
  if (graph->status != PDRT_OK || !pdrt_graph_node(graph, value)->is_floating) return value;
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  if (shape.rank) return pdrt_graph_pin(graph, value, &shape);
  return pdrt_graph_fail(
      graph, pdrt_fail(PDRT_SHAPE_MISMATCH,
                       "row(), col() and index() need a vector to take their shape from"));
}

pdrt_value pdrt_graph_barrier(pdrt_graph *graph, pdrt_value value) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  pdrt_ir_instruction code = {PDRT_NODE_BARRIER, (uint8_t)pdrt_graph_type(graph, value),
                              .arguments = {value}};
  return pdrt_graph_add(graph, code, &shape);
}

/* ---- Sinks ---- */

static void add_sink(pdrt_graph *graph, pdrt_sink sink) {
  if (graph->status == PDRT_OK) {
    graph->status = PDRT_RESERVE(graph->sinks, graph->sink_capacity, graph->sink_count + 1);
  }
  if (graph->status != PDRT_OK) return;
  sink.shape = graph->nodes[sink.value].shape;
  graph->sinks[graph->sink_count++] = sink;
}

void pdrt_graph_store(pdrt_graph *graph, size_t parameter, pdrt_type type, pdrt_value value) {
  add_sink(graph, (pdrt_sink){PDRT_IR_STORE, parameter, type, value});
}

void pdrt_graph_store_at(pdrt_graph *graph, size_t parameter, size_t height, pdrt_value index,
                         pdrt_value value) {
  add_sink(graph, (pdrt_sink){PDRT_IR_STORE_AT, parameter, graph->forms[parameter].type, value,
                              index, .height = height});
}

void pdrt_graph_require(pdrt_graph *graph, pdrt_value value) {
  pdrt_shape shape = pdrt_graph_shape(graph, value);
  if (pdrt_shape_size(&shape)) graph->required = value;
}

void pdrt_graph_count(pdrt_graph *graph, size_t parameter, size_t height, pdrt_value index) {
  add_sink(graph, (pdrt_sink){PDRT_IR_COUNT, parameter, PDRT_I64, index, .height = height});
}

/* Instructions to nodes. A run of 64-bit instructions is written twice, once for each half of the
 * block, so that either half flows through the accumulator as a 32-bit value does. */
#include <string.h>

#include "kernel/compile/draft.h"

typedef enum block_part { PART_LOW, PART_HIGH, PART_WHOLE } block_part;

static uint32_t add_node(plan_draft *draft, draft_node node) {
  draft->nodes[++draft->node_count] = node;
  return draft->node_count;
}

/* The machine has no bools. */
static pdrt_type lane_type(const plan_draft *draft, pdrt_type type, block_part part) {
  if (draft_is_bytewise(draft)) return PDRT_U8;
  if (type != PDRT_BOOL) return type;
  return part == PART_WHOLE ? PDRT_I32 : PDRT_I64;
}

static uint32_t add_operation(plan_draft *draft, unsigned operation, pdrt_type type, uint32_t a,
                              uint32_t b) {
  return add_node(draft, (draft_node){NODE_OPERATION, type, b ? 2 : 1, operation, {a, b}});
}

static uint32_t add_zero_or_one(plan_draft *draft, pdrt_type type, unsigned number) {
  uint32_t offset = (draft->code->instruction_count + number) * sizeof(uint64_t);
  return add_node(draft, (draft_node){NODE_SCALAR, type, .place = {STREAM_CONSTANTS, 0, offset}});
}

static uint32_t add_with_one(plan_draft *draft, unsigned operation, pdrt_type type, uint32_t a) {
  return add_operation(draft, operation, type, a, add_zero_or_one(draft, type, 1));
}

static uint32_t half_block_bytes(const plan_draft *draft, size_t element_bytes) {
  return (uint32_t)(draft->kernel->isa->block / 2 * element_bytes);
}

static machine_place place_in_stream(plan_draft *draft, uint16_t number, block_part part) {
  const plan_stream *stream = &draft->plan->streams[number];
  if (stream->ragged && part != PART_HIGH) pdrt_cpu_draft_add_edge(draft, number);
  uint32_t offset = part == PART_HIGH ? half_block_bytes(draft, stream->size) : 0;
  return (machine_place){number, stream->size, offset};
}

static uint32_t add_widening(plan_draft *draft, unsigned operation, pdrt_type from, uint32_t whole,
                             block_part half) {
  uint32_t node = add_operation(draft, operation, from, whole, 0);
  if (half == PART_HIGH) draft->nodes[node].skip = half_block_bytes(draft, sizeof(uint32_t));
  return node;
}

/* A value that this compute stage finds ready. */
static uint32_t add_leaf(plan_draft *draft, uint16_t value, block_part part) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  pdrt_type lanes = lane_type(draft, instruction->type, part);
  draft_node leaf = {NODE_SCALAR, lanes, .place = pdrt_cpu_draft_place(draft, value)};
  bool is_local = instruction->level == PDRT_IR_PER_ROW && draft->level == PDRT_IR_PER_ELEMENT;
  if (is_local) leaf.place.stream = draft->values[value].streams[ROLE_LOCAL];
  bool varies = is_local ? draft->plan->kind == PLAN_PACKED
                         : instruction->level == draft->level && draft->values[value].ready;
  if (varies) {
    leaf.kind = NODE_MEMORY;
    leaf.type = draft->plan->streams[leaf.place.stream].type;
    leaf.place = place_in_stream(draft, leaf.place.stream, part);
  }
  uint32_t node = add_node(draft, leaf);
  if (leaf.type != lanes && !draft_is_bytewise(draft)) {
    return add_operation(draft, PDRT_IR_LOAD, leaf.type, node, 0);
  }
  return leaf.type == PDRT_BOOL ? add_with_one(draft, PDRT_IR_MINIMUM, lanes, node) : node;
}

/* Only 64-bit values and bools are asked for by halves. */
static uint32_t node_of(plan_draft *draft, uint16_t value, block_part part) {
  uint32_t *node = &draft->lowered[value].parts[part];
  if (*node) return *node;
  if (draft->code->instructions[value].type == PDRT_BOOL && part != PART_WHOLE) {
    *node = add_widening(draft, MACHINE_TO_I64, PDRT_I32, node_of(draft, value, PART_WHOLE), part);
  } else {
    *node = add_leaf(draft, value, part);
  }
  return *node;
}

static void add_stores(plan_draft *draft, uint16_t value, block_part part) {
  for (uint32_t i = draft->lowered[value].first_output; i; i = draft->outputs[i - 1].next) {
    uint16_t stream = draft->outputs[i - 1].stream;
    draft_node store = {NODE_STORE, draft->plan->streams[stream].type, 1, PDRT_IR_STORE};
    store.arguments[0] = node_of(draft, value, part);
    store.place = place_in_stream(draft, stream, part);
    if (draft->plan->streams[stream].fold) store.operation = draft->plan->streams[stream].fold;
    /* Bytes that fill the accumulator are stored as its bits are. */
    if (draft_is_bytewise(draft)) {
      store.type = store.operation == PDRT_IR_STORE ? PDRT_I32 : PDRT_U8;
    }
    add_node(draft, store);
  }
}

static unsigned conversion_of(const pdrt_ir_instruction *instruction) {
  static const uint16_t casts[PDRT_TYPE_COUNT] = {[PDRT_F32] = MACHINE_TO_F32,
                                                  [PDRT_F64] = MACHINE_TO_F64,
                                                  [PDRT_I32] = MACHINE_TO_I32,
                                                  [PDRT_I64] = MACHINE_TO_I64};
  return instruction->opcode == PDRT_IR_CAST ? casts[instruction->type] : instruction->opcode;
}

/* For a conversion that narrows, this gives the half that is still to be converted. */
static uint32_t lower_conversion(plan_draft *draft, const pdrt_ir_instruction *instruction,
                                 block_part part) {
  uint16_t value = instruction->arguments[0];
  pdrt_type from = lane_type(draft, draft->code->instructions[value].type, part);
  if (part != PART_WHOLE && !is_wide(from)) {
    uint32_t whole = node_of(draft, value, PART_WHOLE);
    return add_widening(draft, conversion_of(instruction), from, whole, part);
  }
  uint32_t argument = node_of(draft, value, part);
  if (instruction->type == PDRT_BOOL) {
    return add_operation(draft, PDRT_IR_NOT_EQUAL, from, argument, add_zero_or_one(draft, from, 0));
  }
  bool narrows = is_wide(from) && !is_wide(instruction->type);
  bool keeps_bits =
      instruction->opcode == PDRT_IR_BIT_CAST ||
      (instruction->opcode == PDRT_IR_CAST && from == lane_type(draft, instruction->type, part));
  if (narrows || keeps_bits) return argument;
  return add_operation(draft, conversion_of(instruction), from, argument, 0);
}

/* Whether, in a bytewise plan, it gives its first argument. */
static bool keeps_low_byte(const plan_draft *draft, const pdrt_ir_instruction *instruction) {
  const pdrt_ir_instruction *mask = &draft->code->instructions[instruction->arguments[1]];
  return instruction->opcode == PDRT_IR_ABS ||
         (instruction->opcode == PDRT_IR_AND && mask->opcode == PDRT_IR_CONSTANT &&
          (uint8_t)mask->bits == UINT8_MAX);
}

static uint32_t lower_instruction(plan_draft *draft, uint16_t value, block_part part) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  if (form_of(instruction) == PDRT_IR_FORM_CONVERT) {
    return lower_conversion(draft, instruction, part);
  }
  pdrt_type given = draft->code->instructions[instruction->arguments[0]].type;
  draft_node node = {NODE_OPERATION, lane_type(draft, given, part), arity_of(instruction),
                     instruction->opcode};
  for (unsigned k = 0; k < node.arity; k++) {
    node.arguments[k] = node_of(draft, instruction->arguments[k], part);
  }
  if (instruction->opcode == PDRT_IR_NOT && given == PDRT_BOOL) {
    return add_with_one(draft, PDRT_IR_XOR, node.type, node.arguments[0]);
  }
  if (node.type == PDRT_U8 && keeps_low_byte(draft, instruction)) return node.arguments[0];
  return add_node(draft, node);
}

static bool works_in_halves(const plan_draft *draft, uint32_t value) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  if (draft_is_bytewise(draft)) return false;
  return is_wide(instruction->type) ||
         is_wide(draft->code->instructions[instruction->arguments[0]].type);
}

/* Outside per-element sections, only a packed plan has positions in the high half. */
static block_part last_half(const plan_draft *draft) {
  bool is_full = draft->level == PDRT_IR_PER_ELEMENT ||
                 (draft->level == PDRT_IR_PER_ROW && draft->plan->kind == PLAN_PACKED);
  return is_full ? PART_HIGH : PART_LOW;
}

/* A run ends with a 32-bit number, which needs both halves before anything can use it. */
static uint32_t find_run_end(const plan_draft *draft, uint32_t first) {
  uint32_t end = first;
  for (; end < draft->code->instruction_count; end++) {
    if (!draft->computed[end]) continue;
    if (!works_in_halves(draft, end)) break;
    pdrt_type type = draft->code->instructions[end].type;
    if (!is_wide(type) && type != PDRT_BOOL) return end + 1;
  }
  return end;
}

static void join_halves(plan_draft *draft, uint16_t value) {
  const pdrt_ir_instruction *instruction = &draft->code->instructions[value];
  uint32_t *parts = draft->lowered[value].parts;
  bool is_bool = instruction->type == PDRT_BOOL;
  pdrt_type from = is_bool ? PDRT_I64 : draft->code->instructions[instruction->arguments[0]].type;
  parts[PART_WHOLE] = add_operation(draft, is_bool ? MACHINE_TO_I32 : conversion_of(instruction),
                                    from, parts[PART_LOW], parts[last_half(draft)]);
  add_stores(draft, value, PART_WHOLE);
}

static void lower_run(plan_draft *draft, uint32_t first, uint32_t end) {
  const pdrt_ir_instruction *instructions = draft->code->instructions;
  for (block_part half = PART_LOW; half <= last_half(draft); half++) {
    for (uint32_t i = first; i < end; i++) {
      if (!draft->computed[i]) continue;
      draft->lowered[i].parts[half] = lower_instruction(draft, i, half);
      if (is_wide(instructions[i].type)) add_stores(draft, i, half);
    }
  }
  for (uint32_t i = first; i < end; i++) {
    if (draft->computed[i] && !is_wide(instructions[i].type)) join_halves(draft, i);
  }
}

static void store_leaves(plan_draft *draft) {
  for (uint32_t i = 0; i < draft->code->instruction_count; i++) {
    if (draft->computed[i]) continue;
    if (!is_wide(draft->code->instructions[i].type)) {
      add_stores(draft, i, PART_WHOLE);
      continue;
    }
    for (block_part half = PART_LOW; half <= last_half(draft); half++) add_stores(draft, i, half);
  }
}

void pdrt_cpu_draft_lower(plan_draft *draft) {
  uint32_t count = draft->code->instruction_count;
  memset(draft->lowered, 0, count * sizeof *draft->lowered);
  draft->node_count = 0;
  for (uint32_t i = 0; i < draft->output_count; i++) {
    lowered_value *lowered = &draft->lowered[draft->outputs[i].value];
    draft->outputs[i].next = lowered->first_output;
    lowered->first_output = i + 1;
  }

  for (uint32_t i = 0, end = 0; i < count; i = end) {
    end = i + 1;
    if (!draft->computed[i]) continue;
    if (works_in_halves(draft, i)) {
      end = find_run_end(draft, i);
      lower_run(draft, i, end);
    } else {
      draft->lowered[i].parts[PART_WHOLE] = lower_instruction(draft, i, PART_WHOLE);
      add_stores(draft, i, PART_WHOLE);
    }
  }
  store_leaves(draft);
}

#include "cpu/kernel/random_kernel.h"

#include "reference/value.h"

#define MOST_INPUTS 40
#define MOST_SINKS 6

static uint64_t below(comparison *test, uint64_t bound) {
  return test_random_below(&test->random, bound);
}

static pdrt_type pick_type(comparison *test, unsigned types) {
  for (;;) {
    pdrt_type type = below(test, PDRT_TYPE_COUNT);
    if (types >> type & 1) return type;
  }
}

static pdrt_type pick_stored_type(comparison *test, pdrt_type type) {
  if (type == PDRT_F32 && !below(test, 3)) return below(test, 2) ? PDRT_F16 : PDRT_BF16;
  return type == PDRT_I32 && !below(test, 3) ? PDRT_U8 : type;
}

static operand_layout pick_layout(comparison *test, operand_layout count) {
  return below(test, 2) ? LAYOUT_DENSE : (operand_layout)below(test, count);
}

static pdrt_ir_level pick_level(comparison *test) {
  return below(test, 2) ? PDRT_IR_PER_ELEMENT : (pdrt_ir_level)below(test, 3);
}

static const pdrt_ir_instruction *instruction_of(const comparison *test, writer_value value) {
  return &test->writer.instructions[value];
}

static writer_value add_immediate(comparison *test, pdrt_type type) {
  uint64_t bits = value_wrap(type, comparison_sample(test, type, (operand_setup){0}));
  if (below(test, 2) || test->writer.scalar_count == PDRT_IR_MAX_SCALARS) {
    return writer_constant(&test->writer, type, bits);
  }
  test->scalars[test->writer.scalar_count] = bits;
  return writer_scalar(&test->writer, type);
}

static writer_value add_source(comparison *test, pdrt_type type) {
  kernel_writer *writer = &test->writer;
  if (!below(test, 3) || writer->operand_count >= MOST_INPUTS) return add_immediate(test, type);
  if ((PDRT_IR_INTEGERS >> type & 1) && !below(test, 4)) {
    return below(test, 2) ? writer_row(writer, type) : writer_column(writer, type);
  }
  pdrt_ir_level level = pick_level(test);
  operand_setup setup = {.layout = pick_layout(test, LAYOUT_COUNT),
                         .has_one_column = level != PDRT_IR_PER_ELEMENT,
                         .is_tame = below(test, 2)};
  return writer_load(writer, comparison_operand(test, pick_stored_type(test, type), setup), level);
}

/* Prefers recent values, so that chains form and most of the kernel is live. */
static writer_value pick_value(comparison *test, pdrt_type type, pdrt_ir_level highest) {
  uint32_t count = test->writer.value_count;
  for (uint32_t i = below(test, 5) ? count : 0; i-- > 0;) {
    const pdrt_ir_instruction *candidate = instruction_of(test, i);
    if (candidate->type == type && candidate->level <= highest && below(test, 5) < 3) return i;
  }
  return highest == PDRT_IR_PER_ELEMENT ? add_source(test, type) : add_immediate(test, type);
}

static writer_value any_value(comparison *test, unsigned types) {
  uint32_t count = test->writer.value_count;
  if (count && (types >> instruction_of(test, count - 1)->type & 1) && below(test, 3)) {
    return count - 1;
  }
  return pick_value(test, pick_type(test, types), PDRT_IR_PER_ELEMENT);
}

/* Where `may_be_bad`, it can be out of range. */
static writer_value add_index(comparison *test, uint64_t height, bool may_be_bad) {
  writer_value index = any_value(test, PDRT_IR_INTEGERS);
  if (may_be_bad && !below(test, 4)) return index;
  writer_value bound = writer_constant(&test->writer, instruction_of(test, index)->type, height);
  return writer_binary(&test->writer, PDRT_IR_MODULO, index, bound);
}

/* The evaluator and a backend may differ on whether rows outside all segments report faults. */
static void add_gather(comparison *test) {
  if (test->writer.operand_count >= MOST_INPUTS) return;
  uint64_t height = 1 + below(test, 20);
  writer_value index = add_index(test, height, !test->launch.segment_count);
  bool per_row = instruction_of(test, index)->level != PDRT_IR_PER_ELEMENT && below(test, 2);
  operand_setup setup = {pick_layout(test, LAYOUT_COUNT), per_row, height};
  uint16_t slot = comparison_operand(test, below(test, PDRT_TYPE_COUNT), setup);
  writer_load_at(&test->writer, slot, per_row ? PDRT_IR_PER_ROW : PDRT_IR_PER_ELEMENT, index);
}

static void add_random(comparison *test) {
  writer_value key = pick_value(test, PDRT_I64, PDRT_IR_PER_LAUNCH);
  writer_value counter = pick_value(test, PDRT_I64, PDRT_IR_PER_LAUNCH);
  writer_random(&test->writer, pick_type(test, PDRT_IR_INTEGERS), key, counter);
}

/* A NaN's bits are not defined, so none may become an integer. */
static void add_bit_cast(comparison *test, writer_value value) {
  kernel_writer *writer = &test->writer;
  pdrt_type type = instruction_of(test, value)->type;
  if (pdrt_type_is_float(type)) {
    writer_value is_number = writer_binary(writer, PDRT_IR_EQUAL, value, value);
    value =
        writer_apply(writer, PDRT_IR_SELECT, is_number, value, writer_constant(writer, type, 0));
  }
  writer_unary(writer, PDRT_IR_BIT_CAST, value);
}

static pdrt_ir_opcode pick_opcode(comparison *test) {
  static const pdrt_ir_opcode frequent[] = {
      PDRT_IR_ADD,  PDRT_IR_SUBTRACT, PDRT_IR_MULTIPLY, PDRT_IR_MULTIPLY, PDRT_IR_DIVIDE,
      PDRT_IR_CAST, PDRT_IR_CAST,     PDRT_IR_SELECT,   PDRT_IR_FMA,      PDRT_IR_ROW_SUM};
  if (below(test, 2)) return frequent[below(test, COUNT_OF(frequent))];
  return PDRT_IR_LOAD_AT + below(test, PDRT_IR_ROW_FIND + 1 - PDRT_IR_LOAD_AT);
}

static void add_value(comparison *test) {
  kernel_writer *writer = &test->writer;
  pdrt_ir_opcode opcode = pick_opcode(test);
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(opcode);
  if (info->form == PDRT_IR_FORM_SOURCE) {
    (opcode == PDRT_IR_RANDOM ? add_random : add_gather)(test);
    return;
  }
  if (info->form == PDRT_IR_FORM_ROW && test->launch.segment_count) return;

  writer_value arguments[3] = {
      any_value(test, info->form == PDRT_IR_FORM_MATH ? 1u << PDRT_F32 : info->types)};
  pdrt_type type = instruction_of(test, arguments[0])->type;
  for (unsigned k = 1; k < info->arity; k++) {
    arguments[k] = pick_value(test, type, PDRT_IR_PER_ELEMENT);
  }
  if (opcode == PDRT_IR_CAST) {
    writer_cast(writer, pick_type(test, PDRT_IR_VALUES & ~(1u << type)), arguments[0]);
  } else if (opcode == PDRT_IR_BIT_CAST) {
    add_bit_cast(test, arguments[0]);
  } else if (opcode == PDRT_IR_ROW_FIND) {
    writer_value wanted = below(test, 2) ? writer_unary(writer, PDRT_IR_ROW_MAX, arguments[0])
                                         : pick_value(test, type, PDRT_IR_PER_ROW);
    writer_binary(writer, opcode, arguments[0], wanted);
  } else if (opcode == PDRT_IR_SELECT) {
    writer_value condition = pick_value(test, PDRT_BOOL, PDRT_IR_PER_ELEMENT);
    writer_apply(writer, opcode, condition, arguments[0], arguments[1]);
  } else {
    unsigned first = below(test, info->arity);
    writer_apply(writer, opcode, arguments[first], arguments[(first + 1) % info->arity],
                 arguments[(first + 2) % info->arity]);
  }
}

/* An operand that is loaded at `level` and may be stored to in place, or -1. */
static int find_overwritable(comparison *test, pdrt_type type, pdrt_ir_level level,
                             uint64_t taken) {
  for (uint32_t i = 0; i < test->writer.value_count; i++) {
    const pdrt_ir_instruction *load = instruction_of(test, i);
    if (load->opcode == PDRT_IR_LOAD && load->type == type && load->level == level &&
        test->operands[load->slot].layout < LAYOUT_WRITABLE_COUNT && !(taken >> load->slot & 1)) {
      return load->slot;
    }
  }
  return -1;
}

static void add_store(comparison *test, writer_value value, uint64_t *overwritten) {
  pdrt_type type = instruction_of(test, value)->type;
  bool per_row = instruction_of(test, value)->level != PDRT_IR_PER_ELEMENT && below(test, 2);
  pdrt_ir_level level = per_row ? PDRT_IR_PER_ROW : PDRT_IR_PER_ELEMENT;
  int slot = below(test, 2) ? find_overwritable(test, type, level, *overwritten) : -1;
  if (slot < 0) {
    operand_setup setup = {pick_layout(test, LAYOUT_WRITABLE_COUNT), per_row};
    slot = comparison_operand(test, pick_stored_type(test, type), setup);
  } else {
    *overwritten |= UINT64_C(1) << slot;
    operand_setup twin = {.twin = slot + 1};
    if (below(test, 2)) slot = comparison_operand(test, test->writer.operand_types[slot], twin);
  }
  writer_store(&test->writer, slot, level, value);
}

/* The index is the row, turned by the column or not, so no two positions meet. The last may be bad.
 */
static void add_scatter(comparison *test, writer_value value) {
  kernel_writer *writer = &test->writer;
  pdrt_type type = pick_type(test, PDRT_IR_INTEGERS);
  uint64_t rows = test->launch.rows;
  writer_value turn =
      below(test, 2) ? writer_column(writer, type) : writer_constant(writer, type, 5);
  writer_value index = writer_binary(writer, PDRT_IR_ADD, writer_row(writer, type), turn);
  index = writer_binary(writer, PDRT_IR_MODULO, index, writer_constant(writer, type, rows));
  operand_setup setup = {pick_layout(test, LAYOUT_WRITABLE_COUNT), false,
                         rows - (rows > 1 && !below(test, 4))};
  pdrt_type stored = pick_stored_type(test, instruction_of(test, value)->type);
  writer_store_at(writer, comparison_operand(test, stored, setup), value, index);
}

static void add_count(comparison *test) {
  operand_setup setup = {pick_layout(test, LAYOUT_WRITABLE_COUNT), true, 1 + below(test, 200)};
  writer_value index = add_index(test, setup.height, true);
  writer_count(&test->writer, comparison_operand(test, PDRT_I64, setup), index);
}

static void add_segment_sink(comparison *test) {
  writer_value value = any_value(test, PDRT_IR_NUMBERS);
  pdrt_ir_opcode opcode =
      below(test, 2) ? PDRT_IR_SEGMENT_SUM : PDRT_IR_SEGMENT_MIN + below(test, 2);
  pdrt_type stored = instruction_of(test, value)->type;
  uint32_t flags = 0;
  if (opcode == PDRT_IR_SEGMENT_SUM) {
    stored = pdrt_type_is_float(stored) ? pick_type(test, PDRT_IR_FLOATS) : PDRT_I64;
    flags = below(test, 4) ? 0 : PDRT_IR_CHUNK;
  }
  operand_setup setup = {pick_layout(test, LAYOUT_WRITABLE_COUNT), false,
                         test->launch.segment_count};
  writer_segment(&test->writer, opcode, comparison_operand(test, stored, setup), value, flags);
}

void random_kernel_write(comparison *test, uint32_t count) {
  while (test->writer.value_count < count) add_value(test);
  uint64_t overwritten = 0;
  for (uint64_t sinks = 1 + below(test, MOST_SINKS); sinks; sinks--) {
    uint64_t kind = below(test, 8);
    if (test->launch.segment_count) {
      add_segment_sink(test);
    } else if (kind == 0) {
      add_count(test);
    } else if (kind == 1) {
      add_scatter(test, any_value(test, PDRT_IR_VALUES));
    } else {
      add_store(test, any_value(test, PDRT_IR_VALUES), &overwritten);
    }
  }
}

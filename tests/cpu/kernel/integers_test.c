/* The shortcuts for integers, against the scalar evaluator: lanes of one byte, and one divisor. */
#include "cpu/kernel/comparison.h"
#include "kernel/plan.h"

static uint64_t below(comparison *test, uint64_t bound) {
  return test_random_below(&test->random, bound);
}

static writer_value add_byte_source(comparison *test, pdrt_type type) {
  kernel_writer *writer = &test->writer;
  if (!below(test, 4)) {
    uint64_t bits = type == PDRT_BOOL ? below(test, 2) : below(test, 4) ? below(test, 260) : 255;
    if (below(test, 3)) return writer_constant(writer, type, bits);
    test->scalars[writer->scalar_count] = bits;
    return writer_scalar(writer, type);
  }
  pdrt_ir_level level = below(test, 8) ? PDRT_IR_PER_ELEMENT : (pdrt_ir_level)below(test, 2);
  operand_setup setup = {.layout = below(test, 2) ? LAYOUT_DENSE : below(test, LAYOUT_COUNT),
                         .has_one_column = level != PDRT_IR_PER_ELEMENT,
                         .bound = below(test, 2) ? 256 : 3};
  pdrt_type stored = type == PDRT_BOOL ? PDRT_BOOL : PDRT_U8;
  return writer_load(writer, comparison_operand(test, stored, setup), level);
}

/* An i32 or a bool from bytes. Some results pass a byte, and their users must then see all bits. */
static writer_value add_byte_value(comparison *test, pdrt_type type, unsigned depth) {
  static const pdrt_ir_opcode opcodes[] = {
      PDRT_IR_AND,     PDRT_IR_OR,      PDRT_IR_XOR,     PDRT_IR_NOT,          PDRT_IR_ADD,
      PDRT_IR_NEGATE,  PDRT_IR_ABS,     PDRT_IR_MINIMUM, PDRT_IR_FLOOR_DIVIDE, PDRT_IR_MODULO,
      PDRT_IR_MAXIMUM, PDRT_IR_ROW_MIN, PDRT_IR_ROW_MAX, PDRT_IR_SUBTRACT,     PDRT_IR_MULTIPLY};
  enum { LOGICAL_COUNT = 4 };
  kernel_writer *writer = &test->writer;
  if (!depth--) return add_byte_source(test, type);
  uint64_t kind = below(test, 8);
  writer_value arguments[3] = {0};
  if (kind == 0) {
    pdrt_type other = type == PDRT_BOOL ? PDRT_I32 : PDRT_BOOL;
    return writer_cast(writer, type, add_byte_value(test, other, depth));
  }
  pdrt_ir_opcode opcode =
      opcodes[below(test, type == PDRT_BOOL ? LOGICAL_COUNT : COUNT_OF(opcodes))];
  if (kind == 1) opcode = PDRT_IR_SELECT;
  if (kind > 3 && type == PDRT_BOOL) {
    opcode = PDRT_IR_EQUAL + below(test, 4);
    type = PDRT_I32;
  }
  for (unsigned k = 0; k < pdrt_ir_describe(opcode)->arity; k++) {
    pdrt_type given = opcode == PDRT_IR_SELECT && !k ? PDRT_BOOL : type;
    arguments[k] = add_byte_value(test, given, below(test, depth + 1));
  }
  return writer_apply(writer, opcode, arguments[0], arguments[1], arguments[2]);
}

static bool is_bytewise(const comparison *test) {
  pdrt_cpu_kernel *kernel = comparison_compile(&test->writer, PDRT_CPU_BASELINE);
  bool found = kernel->plans[PLAN_WIDE].is_bytewise;
  pdrt_cpu_kernel_release(kernel);
  return found;
}

static void kernels_on_bytes_match_the_evaluator(void **state) {
  (void)state;
  static const uint64_t widths[] = {1, 3, 33, 127, 256, 300, 512, 513, 1025, 4097};
  enum { KERNELS = 500 };
  unsigned bytewise = 0;
  for (uint64_t seed = 0; seed < KERNELS; seed++) {
    uint64_t columns = widths[seed % COUNT_OF(widths)];
    comparison *test = comparison_create(seed, 1 + seed % 3 * (1 + 400 / columns), columns);
    pdrt_type type = below(test, 2) ? PDRT_BOOL : PDRT_I32;
    writer_value value = add_byte_value(test, type, below(test, 4));
    operand_setup setup = {below(test, 2) ? LAYOUT_DENSE : below(test, LAYOUT_WRITABLE_COUNT)};
    uint16_t slot = comparison_operand(test, type == PDRT_BOOL ? type : PDRT_U8, setup);
    writer_store(&test->writer, slot, PDRT_IR_PER_ELEMENT, value);
    bytewise += is_bytewise(test);
    comparison_finish(test);
  }
  assert_in_range(bytewise, KERNELS / 2, KERNELS - 20);
}

static void divide(comparison *test, writer_value a, writer_value b, pdrt_type stored) {
  writer_value results[] = {writer_binary(&test->writer, PDRT_IR_FLOOR_DIVIDE, a, b),
                            writer_binary(&test->writer, PDRT_IR_MODULO, a, b)};
  for (size_t i = 0; i < COUNT_OF(results); i++) {
    uint16_t slot = comparison_operand(test, stored, (operand_setup){0});
    writer_store(&test->writer, slot, PDRT_IR_PER_ELEMENT, results[i]);
  }
  comparison_finish(test);
}

static void bytes_divide_exactly(void **state) {
  (void)state;
  for (uint64_t divisor = 0; divisor <= UINT8_MAX; divisor++) {
    comparison *test = comparison_create(divisor, 1, 2000);
    uint16_t slot = comparison_operand(test, PDRT_U8, (operand_setup){.bound = 256});
    writer_value a = writer_load(&test->writer, slot, PDRT_IR_PER_ELEMENT);
    divide(test, a, writer_constant(&test->writer, PDRT_I32, divisor), PDRT_U8);
  }
}

/* The dividends lie around a multiple of the divisor, and around each edge. */
static void one_divisor_divides_exactly(void **state) {
  (void)state;
  static const int64_t numbers[] = {0,
                                    1,
                                    -1,
                                    3,
                                    -7,
                                    49,
                                    65537,
                                    -1000003,
                                    INT32_MAX,
                                    INT32_MIN,
                                    INT64_C(1) << 48,
                                    -(INT64_C(1) << 48),
                                    (INT64_C(1) << 53) + 1,
                                    INT64_MAX,
                                    INT64_MIN};
  const size_t count = COUNT_OF(numbers);
  for (size_t i = 0; i < 4 * count * count; i++) {
    pdrt_type type = i % 2 ? PDRT_I64 : PDRT_I32;
    uint64_t mask = i % 2 ? UINT64_MAX : UINT32_MAX;
    uint64_t divisor = (uint64_t)numbers[i / 4 % count], centre = (uint64_t)numbers[i / 4 / count];
    if (i & 2) centre *= divisor;
    comparison *test = comparison_create(i, 1, 128);
    kernel_writer *writer = &test->writer;
    writer_value column = writer_column(writer, type);
    writer_value a = writer_binary(writer, PDRT_IR_ADD, column,
                                   writer_constant(writer, type, (centre - 64) & mask));
    divide(test, a, writer_constant(writer, type, divisor & mask), type);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(kernels_on_bytes_match_the_evaluator),
      cmocka_unit_test(bytes_divide_exactly),
      cmocka_unit_test(one_divisor_divides_exactly),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

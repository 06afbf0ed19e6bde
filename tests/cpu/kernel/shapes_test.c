/* Kernels of the kinds that hosts launch, on the shapes where the interpreter changes its ways. */
#include "cpu/kernel/comparison.h"

#define ELEMENT PDRT_IR_PER_ELEMENT

static writer_value subtract_mean(comparison *test, writer_value x) {
  kernel_writer *writer = &test->writer;
  writer_value sum = writer_cast(writer, PDRT_F32, writer_unary(writer, PDRT_IR_ROW_SUM, x));
  writer_value count =
      writer_cast(writer, PDRT_F32, writer_constant(writer, PDRT_I64, test->launch.columns));
  return writer_binary(writer, PDRT_IR_SUBTRACT, x,
                       writer_binary(writer, PDRT_IR_DIVIDE, sum, count));
}

static void write_softmax_and_moments(comparison *test) {
  kernel_writer *writer = &test->writer;
  writer_value x = comparison_input(test, PDRT_F32, ELEMENT);
  writer_value largest = writer_unary(writer, PDRT_IR_ROW_MAX, x);
  writer_value power =
      writer_unary(writer, PDRT_IR_EXP, writer_binary(writer, PDRT_IR_SUBTRACT, x, largest));
  writer_value sum = writer_unary(writer, PDRT_IR_ROW_SUM, power);
  writer_store(writer, 0, ELEMENT,
               writer_binary(writer, PDRT_IR_DIVIDE, power, writer_cast(writer, PDRT_F32, sum)));
  comparison_output(test, sum, PDRT_IR_PER_ROW);
  for (pdrt_ir_opcode opcode = PDRT_IR_ROW_SUM; opcode <= PDRT_IR_ROW_MAX; opcode++) {
    writer_value cube =
        writer_binary(writer, PDRT_IR_MULTIPLY, writer_binary(writer, PDRT_IR_MULTIPLY, x, x), x);
    comparison_output(test, writer_unary(writer, opcode, cube), PDRT_IR_PER_ROW);
  }
}

static void every_ragged_end_is_computed_and_nothing_past_it(void **state) {
  (void)state;
  for (uint64_t columns = 1; columns <= 2 * 128 + 1; columns++) {
    comparison *test = comparison_create(columns, 1, columns);
    writer_value bytes = comparison_input(test, PDRT_U8, ELEMENT);
    writer_value real = writer_cast(&test->writer, PDRT_F64, bytes);
    comparison_output(test, real, ELEMENT);
    comparison_output(test, writer_cast(&test->writer, PDRT_BOOL, bytes), ELEMENT);
    uint16_t halves = comparison_operand(test, PDRT_F16, (operand_setup){0});
    writer_store(&test->writer, halves, ELEMENT, writer_cast(&test->writer, PDRT_F32, real));
    comparison_finish(test);
  }
}

static void rows_of_any_length_pass_through_every_phase(void **state) {
  (void)state;
  static const uint64_t shapes[][2] = {{5000, 1}, {3001, 3},   {1, 32},     {1, 33},
                                       {700, 10}, {70, 511},   {70, 768},   {9, 4096},
                                       {5, 4097}, {3, 100000}, {1, 1100000}};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    comparison *test = comparison_create(i, shapes[i][0], shapes[i][1]);
    write_softmax_and_moments(test);
    comparison_finish(test);
  }
}

static void stores_in_place_do_not_disturb_loads(void **state) {
  (void)state;
  for (uint64_t variant = 0; variant < 8; variant++) {
    comparison *test = comparison_create(variant, 3, variant & 1 ? 1000 : 7);
    kernel_writer *writer = &test->writer;
    writer_value a = comparison_input(test, PDRT_F32, ELEMENT);
    writer_value b = comparison_input(test, PDRT_F32, ELEMENT);
    uint16_t first =
        variant & 2 ? comparison_operand(test, PDRT_F32, (operand_setup){.twin = 1}) : 0;
    writer_store(writer, first, ELEMENT, variant & 4 ? writer_unary(writer, PDRT_IR_NEGATE, b) : b);
    writer_store(writer, 1, ELEMENT, variant & 4 ? subtract_mean(test, a) : a);
    comparison_finish(test);
  }
}

static void a_product_keeps_its_type_through_a_bit_cast(void **state) {
  (void)state;
  static const pdrt_type types[] = {PDRT_F32, PDRT_I32, PDRT_F64, PDRT_I64};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    comparison *test = comparison_create(i, 1, 200);
    kernel_writer *writer = &test->writer;
    writer_value factor = writer_constant(writer, types[i], 3);
    writer_value product =
        writer_binary(writer, PDRT_IR_MULTIPLY, comparison_input(test, types[i], ELEMENT), factor);
    writer_value bits = writer_unary(writer, PDRT_IR_BIT_CAST, product);
    writer_value other = comparison_input(test, types[i ^ 1], ELEMENT);
    comparison_output(test, writer_binary(writer, PDRT_IR_MULTIPLY, other, bits), ELEMENT);
    comparison_finish(test);
  }
}

/* From 32 MiB on, loads are prefetched and stores may pass the cache by. */
static void operands_larger_than_the_caches_are_right(void **state) {
  (void)state;
  comparison *test = comparison_create(1, 1, 70001);
  writer_value x = comparison_input(test, PDRT_I64, ELEMENT);
  for (size_t i = 1; i < PDRT_IR_MAX_OPERANDS; i++) {
    x = writer_binary(&test->writer, PDRT_IR_ADD, x, writer_constant(&test->writer, PDRT_I64, i));
    comparison_output(test, i % 2 ? x : writer_unary(&test->writer, PDRT_IR_NOT, x), ELEMENT);
  }
  comparison_finish(test);
}

static void column_sums_follow_the_tree_past_one_chunk(void **state) {
  (void)state;
  static const uint64_t shapes[][2] = {
      {32, 300}, {33, 300}, {4097, 3}, {4100, 130}, {4096 * 33 + 1, 2}};
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    comparison *test = comparison_create(i, shapes[i][0], shapes[i][1]);
    test->launch.segment_count = 1;
    test->launch.segment_rows = shapes[i][0];
    writer_value x = comparison_input(test, PDRT_F64, ELEMENT);
    uint16_t sums = comparison_operand(test, PDRT_F64, (operand_setup){.height = 1});
    writer_segment(&test->writer, PDRT_IR_SEGMENT_SUM, sums, x, 0);
    comparison_finish(test);
  }
}

static void counts_are_right_for_few_bins_and_for_many(void **state) {
  (void)state;
  static const uint64_t heights[] = {1, 1024, 5000, 300000};
  for (size_t i = 0; i < 2 * COUNT_OF(heights); i++) {
    comparison *test = comparison_create(i, 1, 100003);
    uint64_t height = heights[i / 2];
    uint16_t ids =
        comparison_operand(test, PDRT_I32, (operand_setup){.bound = height, .is_tame = i % 2});
    operand_setup counts = {.has_one_column = true, .height = height};
    writer_count(&test->writer, comparison_operand(test, PDRT_I64, counts),
                 writer_load(&test->writer, ids, ELEMENT));
    comparison_finish(test);
  }
}

static void rows_are_gathered_whole(void **state) {
  (void)state;
  static const uint64_t widths[] = {1, 5, 784, 5000};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    comparison *test = comparison_create(i, 64, widths[i]);
    kernel_writer *writer = &test->writer;
    uint16_t ids =
        comparison_operand(test, PDRT_I64, (operand_setup){.has_one_column = true, .bound = 53});
    uint16_t table = comparison_operand(test, PDRT_U8, (operand_setup){.height = 50});
    writer_value row =
        writer_load_at(writer, table, ELEMENT, writer_load(writer, ids, PDRT_IR_PER_ROW));
    writer_store(writer, comparison_operand(test, PDRT_U8, (operand_setup){0}), ELEMENT, row);
    comparison_output(test, writer_cast(writer, PDRT_F32, row), ELEMENT);
    comparison_finish(test);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_ragged_end_is_computed_and_nothing_past_it),
      cmocka_unit_test(rows_of_any_length_pass_through_every_phase),
      cmocka_unit_test(stores_in_place_do_not_disturb_loads),
      cmocka_unit_test(a_product_keeps_its_type_through_a_bit_cast),
      cmocka_unit_test(operands_larger_than_the_caches_are_right),
      cmocka_unit_test(column_sums_follow_the_tree_past_one_chunk),
      cmocka_unit_test(counts_are_right_for_few_bins_and_for_many),
      cmocka_unit_test(rows_are_gathered_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

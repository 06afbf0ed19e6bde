/* The largest kernels and grids that the IR allows, and compiling without enough memory. */
#include <sys/mman.h>

#include "cpu/host.h"
#include "cpu/kernel/comparison.h"

#define ELEMENT PDRT_IR_PER_ELEMENT

/* Leaves room for one sink. */
static void sum_to_the_limit(comparison *test, writer_value first, writer_value end) {
  writer_value total = first;
  for (writer_value value = first + 1; value < end; value += 2) {
    total = writer_apply(&test->writer, PDRT_IR_FMA, value, value + 1, total);
  }
  comparison_output(test, total, ELEMENT);
  assert_true(writer_kernel(&test->writer).instruction_count > PDRT_IR_MAX_INSTRUCTIONS - 8);
}

static void thousands_of_values_can_be_live_at_once(void **state) {
  (void)state;
  comparison *test = comparison_create(1, 2, 150);
  writer_value step = comparison_input(test, PDRT_F64, ELEMENT);
  writer_value value = step;
  while (value < 2728) value = writer_binary(&test->writer, PDRT_IR_ADD, value, step);
  sum_to_the_limit(test, step, value);
  comparison_finish(test);
}

/* Their buffers do not fit a thread's scratch area. */
static void thousands_of_reductions_can_be_live_at_once(void **state) {
  (void)state;
  static const uint64_t widths[] = {3, 600};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    comparison *test = comparison_create(i, 2, widths[i]);
    writer_value x = comparison_input(test, PDRT_F64, ELEMENT);
    writer_value value = x;
    while (value < 2728) value = writer_unary(&test->writer, PDRT_IR_ROW_SUM + value % 3, x);
    sum_to_the_limit(test, x, value);
    comparison_finish(test);
  }
}

static void hundreds_of_phases_can_follow_each_other(void **state) {
  (void)state;
  comparison *test = comparison_create(1, 2, 600);
  writer_value x = comparison_input(test, PDRT_I64, ELEMENT);
  for (size_t i = 0; i < 200; i++) {
    x = writer_binary(&test->writer, PDRT_IR_XOR, x,
                      writer_unary(&test->writer, PDRT_IR_ROW_MAX, x));
    x = writer_binary(&test->writer, PDRT_IR_MULTIPLY, x,
                      writer_constant(&test->writer, PDRT_I64, 2 * i + 3));
  }
  comparison_output(test, x, ELEMENT);
  comparison_finish(test);
}

static void every_operand_and_scalar_can_be_used(void **state) {
  (void)state;
  comparison *test = comparison_create(1, 3, 700);
  kernel_writer *writer = &test->writer;
  writer_value total = comparison_input(test, PDRT_I64, ELEMENT);
  for (uint16_t i = 0; i < PDRT_IR_MAX_SCALARS; i++) {
    test->scalars[i] = test_random(&test->random) | 1;
    total = writer_binary(writer, PDRT_IR_MULTIPLY, total, writer_scalar(writer, PDRT_I64));
    if (i == 0 || i >= PDRT_IR_MAX_OPERANDS) continue;
    total = writer_binary(writer, PDRT_IR_ADD, total, comparison_input(test, PDRT_I64, ELEMENT));
    writer_store(writer, PDRT_IR_MAX_OPERANDS - i, ELEMENT, total);
  }
  writer_store(writer, 0, ELEMENT, total);
  comparison_finish(test);
}

static void run_once(comparison *test, const pdrt_ir_operand *operands, uint64_t *fault) {
  pdrt_cpu_kernel *kernel = comparison_compile(&test->writer, pdrt_cpu_isa_choose(NULL));
  test->launch.operands = operands;
  test->launch.fault = fault;
  pdrt_cpu_kernel_run(kernel, comparison_context(2), &test->launch);
  pdrt_cpu_kernel_release(kernel);
  free(test);
}

/* The table is address space with almost no memory behind it. */
static void indices_and_offsets_have_64_bits(void **state) {
  (void)state;
  const int64_t height = (INT64_C(1) << 32) + 8;
  uint8_t *table = mmap(NULL, height, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (table == MAP_FAILED) fail_test("no address space for the table");
  table[5] = 11;
  table[height - 3] = 22;
  int64_t ids[] = {height - 3, height, 5};
  int32_t found[3] = {0};

  comparison *test = comparison_create(1, 1, COUNT_OF(ids));
  writer_value id = comparison_input(test, PDRT_I64, ELEMENT);
  uint16_t slot = comparison_operand(test, PDRT_U8, (operand_setup){0});
  comparison_output(test, writer_load_at(&test->writer, slot, ELEMENT, id), ELEMENT);
  uint64_t fault = PDRT_IR_NO_FAULT;
  run_once(test, (pdrt_ir_operand[]){{ids, 0, 1}, {table, 1, 0, height}, {found, 0, 1}}, &fault);
  assert_memory_equal(found, ((int32_t[]){22, 0, 11}), sizeof found);
  assert_int_equal(fault, 1);
  munmap(table, height);
}

static void a_row_can_pass_32_bits(void **state) {
  (void)state;
  const uint64_t columns = (UINT64_C(1) << 31) + 77;
  comparison *test = comparison_create(1, 1, columns);
  writer_value column = writer_column(&test->writer, PDRT_I64);
  comparison_output(test, writer_unary(&test->writer, PDRT_IR_ROW_SUM, column), PDRT_IR_PER_ROW);
  uint64_t sum = 0;
  run_once(test, &(pdrt_ir_operand){&sum}, NULL);
  assert_int_equal(sum, columns * ((columns - 1) / 2));
}

static void compiling_survives_each_allocation_failing(void **state) {
  (void)state;
  comparison *test = comparison_create(1, 1, 1);
  writer_value x = comparison_input(test, PDRT_F32, ELEMENT);
  for (size_t i = 0; i < 10; i++) {
    x = writer_unary(&test->writer, PDRT_IR_EXP, x);
    x = writer_binary(&test->writer, PDRT_IR_DIVIDE, x,
                      writer_unary(&test->writer, PDRT_IR_ROW_MAX, x));
  }
  comparison_output(test, x, ELEMENT);
  pdrt_ir_kernel code = writer_kernel(&test->writer);
  test_host host = test_host_make();
  pdrt_cpu_kernel *kernel = NULL;
  long live = test_host_live_allocations;
  long failing = 0;
  while (!kernel) {
    test_host_failing_allocation = ++failing;
    pdrt_status status = pdrt_cpu_kernel_compile(&host.base, PDRT_CPU_BASELINE, &code, &kernel);
    assert_int_equal(status, kernel ? PDRT_OK : PDRT_OUT_OF_HOST_MEMORY);
    assert_true(kernel ? test_host_failing_allocation > 0 : test_host_live_allocations == live);
  }
  test_host_failing_allocation = 0;
  assert_true(failing > 10);
  pdrt_cpu_kernel_release(kernel);
  assert_int_equal(test_host_live_allocations, live);
  free(test);
}

static void an_opcode_from_the_future_is_unsupported(void **state) {
  (void)state;
  pdrt_ir_instruction instruction = {.opcode = PDRT_IR_OPCODE_COUNT};
  pdrt_ir_kernel code = {sizeof code, &instruction, .instruction_count = 1};
  test_host host = test_host_make();
  pdrt_cpu_kernel *kernel = NULL;
  assert_fails(pdrt_cpu_kernel_compile(&host.base, PDRT_CPU_BASELINE, &code, &kernel),
               PDRT_UNSUPPORTED, "lacks opcode");
  assert_null(kernel);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(thousands_of_values_can_be_live_at_once),
      cmocka_unit_test(thousands_of_reductions_can_be_live_at_once),
      cmocka_unit_test(hundreds_of_phases_can_follow_each_other),
      cmocka_unit_test(every_operand_and_scalar_can_be_used),
      cmocka_unit_test(indices_and_offsets_have_64_bits),
      cmocka_unit_test(a_row_can_pass_32_bits),
      cmocka_unit_test(compiling_survives_each_allocation_failing),
      cmocka_unit_test(an_opcode_from_the_future_is_unsupported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The evaluator that backends are compared with, against results worked out from ir.h's text. */
#include <math.h>
#include <pdrt/ir.h>

#include "reference/arithmetic.h"
#include "reference/evaluate.h"
#include "reference/value.h"
#include "reference/writer.h"
#include "support/test.h"

static uint64_t f64(double real) {
  return value_from_real(PDRT_F64, real);
}

static uint64_t f32(double real) {
  return value_from_real(PDRT_F32, real);
}

static void corner_cases_have_their_defined_values(void **state) {
  (void)state;
  const uint64_t minus_one = UINT32_MAX;
  const struct {
    pdrt_ir_opcode opcode;
    pdrt_type given, result;
    uint64_t arguments[3], expected;
  } cases[] = {
      {PDRT_IR_FLOOR_DIVIDE, PDRT_I32, PDRT_I32, {(uint32_t)-7, 2}, (uint32_t)-4},
      {PDRT_IR_FLOOR_DIVIDE, PDRT_I32, PDRT_I32, {0x80000000, minus_one}, 0x80000000},
      {PDRT_IR_MODULO, PDRT_I64, PDRT_I64, {7, (uint64_t)-2}, UINT64_MAX},
      {PDRT_IR_MODULO, PDRT_I64, PDRT_I64, {7, 0}, 0},
      {PDRT_IR_INTEGER_POW, PDRT_I32, PDRT_I32, {minus_one, (uint32_t)-3}, minus_one},
      {PDRT_IR_INTEGER_POW, PDRT_I32, PDRT_I32, {2, minus_one}, 0},
      {PDRT_IR_MULTIPLY_HIGH, PDRT_I32, PDRT_I32, {minus_one, minus_one}, 0xfffffffe},
      {PDRT_IR_SHIFT_RIGHT, PDRT_I32, PDRT_I32, {minus_one, 63}, 1},
      {PDRT_IR_MINIMUM, PDRT_F32, PDRT_F32, {f32(0), f32(-0.0)}, 0x80000000},
      {PDRT_IR_MAXIMUM, PDRT_F32, PDRT_F32, {f32(-0.0), f32(0)}, 0},
      {PDRT_IR_ROUND, PDRT_F64, PDRT_F64, {f64(2.5)}, f64(2)},
      {PDRT_IR_POW, PDRT_F64, PDRT_F64, {f64(-INFINITY), f64(-0x1p63)}, 0},
      {PDRT_IR_CAST, PDRT_F64, PDRT_I32, {f64(1e10)}, INT32_MAX},
      {PDRT_IR_CAST, PDRT_F32, PDRT_I64, {f32(NAN)}, 0},
      {PDRT_IR_CAST, PDRT_I64, PDRT_F32, {0x1000001000000001}, f32(0x1.000002p60)},
      {PDRT_IR_ROUND_F16, PDRT_F64, PDRT_F32, {f64(0x1.0020000000001p0)}, f32(0x1.004p0)},
      {PDRT_IR_ROUND_F16, PDRT_F64, PDRT_F32, {f64(0x1.8p-24)}, f32(0x1p-23)},
      {PDRT_IR_ROUND_F16, PDRT_I32, PDRT_F32, {65520}, f32(INFINITY)},
      {PDRT_IR_ROUND_BF16, PDRT_I32, PDRT_F32, {259}, f32(260)},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    pdrt_ir_instruction instruction = {cases[i].opcode, cases[i].result};
    assert_int_equal(reference_apply(&instruction, cases[i].given, cases[i].arguments),
                     cases[i].expected);
  }
}

/* The sum of 2^53 followed by ones. A one is lost when it is added to 2^53 alone. */
static uint64_t ones_kept(uint64_t count, uint32_t flags) {
  static uint64_t terms[PDRT_IR_SUM_CHUNK + 2];
  for (uint64_t i = 0; i < count; i++) terms[i] = f64(i ? 1 : 0x1p53);
  pdrt_ir_instruction sum = {PDRT_IR_ROW_SUM, PDRT_F64, .flags = flags};
  return (uint64_t)(value_to_real(PDRT_F64, reference_reduce(&sum, PDRT_F64, terms, count)) -
                    0x1p53);
}

static void sums_follow_the_tree(void **state) {
  (void)state;
  assert_int_equal(ones_kept(32, 0), 0);
  /* Only lane 16 meets 2^53 alone; with 33 terms, so does the one that joins lane 0. */
  assert_int_equal(ones_kept(32, PDRT_IR_CHUNK), 30);
  assert_int_equal(ones_kept(33, 0), 30);
  /* Lane 0 loses its 127 ones, and the second chunk adds two. */
  assert_int_equal(ones_kept(4096, 0), 31 * 128);
  assert_int_equal(ones_kept(4098, 0), 31 * 128 + 2);
}

static void a_bad_index_gives_zero_and_its_position(void **state) {
  (void)state;
  static kernel_writer writer;
  uint16_t ids = writer_operand(&writer, PDRT_I32);
  writer_value index = writer_load(&writer, ids, PDRT_IR_PER_ELEMENT);
  uint16_t table = writer_operand(&writer, PDRT_I32);
  writer_store(&writer, ids, PDRT_IR_PER_ELEMENT,
               writer_load_at(&writer, table, PDRT_IR_PER_ELEMENT, index));
  pdrt_ir_kernel kernel = writer_kernel(&writer);
  assert_ok(pdrt_ir_verify(&kernel));

  int32_t values[] = {1, 0, 2, -1};
  int32_t entries[] = {10, 11, 20, 21};
  uint64_t fault = PDRT_IR_NO_FAULT;
  pdrt_ir_operand operands[] = {{values, 2, 1}, {entries, 2, 1, .height = 2}};
  pdrt_ir_launch launch = {sizeof launch, 2, 2, operands, .fault = &fault};
  assert_true(reference_launch(&kernel, &launch));
  const int32_t expected[] = {20, 11, 0, 0};
  assert_memory_equal(values, expected, sizeof expected);
  assert_int_equal(fault, 2);
}

static void elements_agree_only_within_their_bound(void **state) {
  (void)state;
  const double one = 1, four_above = 1 + 0x1p-50, zero = 0, minus_zero = -0.0;
  const double nan = NAN, other_nan = -NAN;
  assert_true(elements_agree(PDRT_F64, &one, &four_above, 4));
  assert_false(elements_agree(PDRT_F64, &one, &four_above, 3));
  assert_false(elements_agree(PDRT_F64, &zero, &minus_zero, 4));
  assert_true(elements_agree(PDRT_F64, &nan, &other_nan, 0));
  assert_false(elements_agree(PDRT_F64, &nan, &one, 4));
  assert_false(elements_agree(PDRT_I64, &nan, &other_nan, 4));
}

static void a_kernel_past_a_limit_is_refused(void **state) {
  (void)state;
  static kernel_writer writer;
  for (int i = 0; i <= PDRT_IR_MAX_OPERANDS; i++) {
    writer_store(&writer, writer_operand(&writer, PDRT_I32), PDRT_IR_PER_ROW,
                 writer_row(&writer, PDRT_I32));
  }
  pdrt_ir_kernel kernel = writer_kernel(&writer);
  assert_int_equal(pdrt_ir_verify(&kernel), PDRT_LIMIT_EXCEEDED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(corner_cases_have_their_defined_values),
      cmocka_unit_test(sums_follow_the_tree),
      cmocka_unit_test(a_bad_index_gives_zero_and_its_position),
      cmocka_unit_test(elements_agree_only_within_their_bound),
      cmocka_unit_test(a_kernel_past_a_limit_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <pdrt/ir.h>

#include "support/test.h"

enum { LAUNCH = PDRT_IR_PER_LAUNCH, ROW = PDRT_IR_PER_ROW, ELEMENT = PDRT_IR_PER_ELEMENT };

/* Values, and for the first three the operands that hold their types. */
enum { REAL, WHOLE, FLAG, KEY, ROW_NUMBER, PRELUDE };
enum { HALVES = 3, DOUBLES, LONGS };

static const uint8_t operand_types[] = {PDRT_F32, PDRT_I32, PDRT_BOOL,
                                        PDRT_F16, PDRT_F64, PDRT_I64};
static const pdrt_ir_instruction store = {PDRT_IR_STORE, PDRT_F32, ELEMENT, {REAL}, HALVES};
static const pdrt_ir_instruction segment_sum = {
    PDRT_IR_SEGMENT_SUM, PDRT_F32, ELEMENT, {REAL}, DOUBLES};

static pdrt_status verify_after_prelude(pdrt_ir_instruction first, pdrt_ir_instruction second) {
  pdrt_ir_instruction code[] = {{PDRT_IR_LOAD, PDRT_F32, ELEMENT, .slot = REAL},
                                {PDRT_IR_LOAD, PDRT_I32, ELEMENT, .slot = WHOLE},
                                {PDRT_IR_LOAD, PDRT_BOOL, LAUNCH, .slot = FLAG},
                                {PDRT_IR_SCALAR, PDRT_I64, LAUNCH},
                                {PDRT_IR_ROW, PDRT_I64, ROW},
                                first,
                                second};
  pdrt_ir_kernel kernel = {sizeof kernel,           code, operand_types, COUNT_OF(code),
                           COUNT_OF(operand_types), 1};
  return pdrt_ir_verify(&kernel);
}

static void well_formed_instructions_pass(void **state) {
  (void)state;
  static const pdrt_ir_instruction instructions[] = {
      {PDRT_IR_CONSTANT, PDRT_I32, LAUNCH, .bits = UINT32_MAX},
      {PDRT_IR_COLUMN, PDRT_I32, ELEMENT},
      {PDRT_IR_LOAD_AT, PDRT_F32, ROW, {ROW_NUMBER}, HALVES},
      {PDRT_IR_RANDOM, PDRT_I32, ELEMENT, {KEY, KEY}},
      {PDRT_IR_ADD, PDRT_I64, ROW, {KEY, ROW_NUMBER}},
      {PDRT_IR_LESS, PDRT_BOOL, ELEMENT, {REAL, REAL}},
      {PDRT_IR_SELECT, PDRT_I64, ROW, {FLAG, KEY, ROW_NUMBER}},
      {PDRT_IR_BIT_CAST, PDRT_F64, LAUNCH, {KEY}},
      {PDRT_IR_NORMAL, PDRT_F32, ELEMENT, {WHOLE}},
      {PDRT_IR_ROW_SUM, PDRT_F64, ROW, {REAL}, .flags = PDRT_IR_CHUNK},
      {PDRT_IR_STORE, PDRT_I64, ROW, {KEY}, LONGS},
      {PDRT_IR_STORE_AT, PDRT_I64, ELEMENT, {KEY, WHOLE}, LONGS},
      {PDRT_IR_COUNT, PDRT_I32, ELEMENT, {WHOLE}, LONGS}};
  for (size_t i = 0; i < COUNT_OF(instructions); i++) {
    assert_ok(verify_after_prelude(instructions[i], store));
  }
  pdrt_ir_instruction integer_sum = {PDRT_IR_SEGMENT_SUM, PDRT_I32, ELEMENT, {WHOLE}, LONGS};
  assert_ok(verify_after_prelude(integer_sum, segment_sum));
}

static void each_broken_rule_is_named_with_its_instruction(void **state) {
  (void)state;
  static const struct {
    pdrt_ir_instruction instruction;
    const char *rule;
  } cases[] = {{{PDRT_IR_OPCODE_COUNT}, "unknown opcode"},
               {{PDRT_IR_LOAD, PDRT_F32, 3}, "level is unknown"},
               {{PDRT_IR_CONSTANT, PDRT_F16}, "type is not allowed"},
               {{PDRT_IR_CONSTANT, 200}, "type is not allowed"},
               {{PDRT_IR_CONSTANT, PDRT_F32, ROW}, "per launch"},
               {{PDRT_IR_CONSTANT, PDRT_I32, .bits = UINT64_C(1) << 32}, "bits do not fit"},
               {{PDRT_IR_CONSTANT, PDRT_BOOL, .bits = 2}, "bits do not fit"},
               {{PDRT_IR_SCALAR, PDRT_F32, .slot = 1}, "scalar does not exist"},
               {{PDRT_IR_SCALAR, PDRT_F32, ELEMENT}, "per launch"},
               {{PDRT_IR_ROW, PDRT_I32, ELEMENT}, "per row"},
               {{PDRT_IR_COLUMN, PDRT_I32, ROW}, "per element"},
               {{PDRT_IR_LOAD, PDRT_F32, .slot = 6}, "operand does not exist"},
               {{PDRT_IR_LOAD, PDRT_F64, .slot = HALVES}, "another type"},
               {{PDRT_IR_LOAD_AT, PDRT_F32, ELEMENT, {REAL}}, "index must be an integer"},
               {{PDRT_IR_LOAD_AT, PDRT_F32, ROW, {WHOLE}}, "level is too low"},
               {{PDRT_IR_LOAD_AT, PDRT_F32, LAUNCH, {KEY}}, "level is too low"},
               {{PDRT_IR_RANDOM, PDRT_I32, ELEMENT, {KEY, ROW_NUMBER}}, "i64 per launch"},
               {{PDRT_IR_ABS, PDRT_F32, ELEMENT, {PRELUDE}}, "does not come before"},
               {{PDRT_IR_ABS, PDRT_F32, ELEMENT, {REAL, 1}}, "not zero"},
               {{PDRT_IR_ABS, PDRT_F32, ELEMENT, {REAL}, 1}, "not zero"},
               {{PDRT_IR_ABS, PDRT_F32, ELEMENT, {REAL}, .bits = 1}, "not zero"},
               {{PDRT_IR_ROW_MAX, PDRT_F32, ROW, {REAL}, .flags = PDRT_IR_CHUNK}, "not zero"},
               {{PDRT_IR_ABS, PDRT_I64, ELEMENT, {KEY}}, "not that of its arguments"},
               {{PDRT_IR_ADD, PDRT_F32, ELEMENT, {REAL, WHOLE}}, "types do not fit"},
               {{PDRT_IR_FMA, PDRT_F32, ELEMENT, {REAL, REAL, WHOLE}}, "types do not fit"},
               {{PDRT_IR_EXP, PDRT_I32, ELEMENT, {WHOLE}}, "types do not fit"},
               {{PDRT_IR_LESS, PDRT_F32, ELEMENT, {REAL, REAL}}, "types do not fit"},
               {{PDRT_IR_EQUAL, PDRT_BOOL, LAUNCH, {FLAG, FLAG}}, "types do not fit"},
               {{PDRT_IR_SELECT, PDRT_F32, ELEMENT, {WHOLE, REAL, REAL}}, "types do not fit"},
               {{PDRT_IR_CAST, PDRT_F32, ELEMENT, {REAL}}, "types do not fit"},
               {{PDRT_IR_CAST, PDRT_U8, ELEMENT, {REAL}}, "types do not fit"},
               {{PDRT_IR_BIT_CAST, PDRT_I64, ELEMENT, {REAL}}, "types do not fit"},
               {{PDRT_IR_NORMAL, PDRT_F64, ELEMENT, {WHOLE}}, "types do not fit"},
               {{PDRT_IR_ROUND_F16, PDRT_F16, ELEMENT, {REAL}}, "types do not fit"},
               {{PDRT_IR_ROW_SUM, PDRT_F32, ROW, {REAL}}, "types do not fit"},
               {{PDRT_IR_ROW_MIN, PDRT_F32, ELEMENT, {REAL}}, "per row"},
               {{PDRT_IR_ROW_FIND, PDRT_I64, ROW, {REAL, REAL}}, "must not vary"},
               {{PDRT_IR_STORE, PDRT_I32, ELEMENT, {REAL}, WHOLE}, "types do not fit"},
               {{PDRT_IR_STORE, PDRT_F32, ELEMENT, {REAL}, 64}, "operand does not exist"},
               {{PDRT_IR_STORE, PDRT_F32, ELEMENT, {REAL}, DOUBLES}, "another type"},
               {{PDRT_IR_STORE, PDRT_F32, ROW, {REAL}}, "level is too low"},
               {{PDRT_IR_STORE, PDRT_I64, LAUNCH, {KEY}, LONGS}, "level is too low"},
               {{PDRT_IR_STORE_AT, PDRT_F32, ELEMENT, {REAL, FLAG}}, "index must be an integer"},
               {{PDRT_IR_COUNT, PDRT_I64, ROW, {KEY}, LONGS}, "per element"},
               {{PDRT_IR_COUNT, PDRT_I32, ELEMENT, {WHOLE}, WHOLE}, "another type"},
               {{PDRT_IR_SEGMENT_SUM, PDRT_F32, ELEMENT, {REAL}, HALVES}, "another type"},
               {{PDRT_IR_SEGMENT_MAX, PDRT_F32, ELEMENT, {REAL}, DOUBLES}, "another type"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_fails(verify_after_prelude(cases[i].instruction, store), PDRT_INVALID_ARGUMENT,
                 cases[i].rule);
    assert_non_null(strstr(pdrt_last_error(), "instruction 5 "));
  }
}

static void sinks_come_last_and_suit_each_other(void **state) {
  (void)state;
  pdrt_ir_instruction maximum = {PDRT_IR_ROW_MAX, PDRT_F32, ROW, {REAL}};
  pdrt_ir_instruction of_sink = {PDRT_IR_STORE, PDRT_F32, ELEMENT, {PRELUDE}, REAL};
  assert_fails(verify_after_prelude(maximum, maximum), PDRT_INVALID_ARGUMENT, "needs a sink");
  assert_fails(verify_after_prelude(store, maximum), PDRT_INVALID_ARGUMENT, "after a sink");
  assert_fails(verify_after_prelude(store, of_sink), PDRT_INVALID_ARGUMENT, "argument is a sink");
  assert_fails(verify_after_prelude(store, store), PDRT_INVALID_ARGUMENT, "has a sink already");
  assert_fails(verify_after_prelude(store, segment_sum), PDRT_INVALID_ARGUMENT, "segment sinks");
  assert_fails(verify_after_prelude(maximum, segment_sum), PDRT_INVALID_ARGUMENT, "segment sinks");
}

static void counts_and_arrays_are_checked_before_any_instruction(void **state) {
  (void)state;
  const size_t size = sizeof(pdrt_ir_kernel);
  const pdrt_ir_kernel too_large[] = {{size, &store, operand_types, PDRT_IR_MAX_INSTRUCTIONS + 1},
                                      {size, &store, operand_types, 1, PDRT_IR_MAX_OPERANDS + 1},
                                      {size, &store, operand_types, 1, 1, PDRT_IR_MAX_SCALARS + 1}};
  for (size_t i = 0; i < COUNT_OF(too_large); i++) {
    assert_fails(pdrt_ir_verify(&too_large[i]), PDRT_LIMIT_EXCEEDED, "4096, 64 and 128");
  }
  pdrt_ir_kernel kernel = {size, &store, (const uint8_t[]){PDRT_TYPE_COUNT}, 1, 1};
  assert_fails(pdrt_ir_verify(&kernel), PDRT_INVALID_ARGUMENT, "operand 0 has the unknown type");
  kernel.instructions = NULL;
  assert_fails(pdrt_ir_verify(&kernel), PDRT_INVALID_ARGUMENT, "needs instructions");
  assert_fails(pdrt_ir_verify(NULL), PDRT_INVALID_ARGUMENT, "kernel is NULL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(well_formed_instructions_pass),
      cmocka_unit_test(each_broken_rule_is_named_with_its_instruction),
      cmocka_unit_test(sinks_come_last_and_suit_each_other),
      cmocka_unit_test(counts_and_arrays_are_checked_before_any_instruction),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

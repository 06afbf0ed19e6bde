#include "mismatch.h"

#include <inttypes.h>
#include <stdio.h>

#include "reference/arithmetic.h"
#include "reference/evaluate.h"
#include "reference/value.h"
#include "reference/writer.h"

/* The instruction to blame for what a sink writes. */
static const pdrt_ir_instruction *producer(const pdrt_ir_kernel *code,
                                           const pdrt_ir_instruction *sink) {
  return sink->opcode == PDRT_IR_STORE ? &code->instructions[sink->arguments[0]] : sink;
}

static bool find_wrong(const pdrt_ir_instruction *source, const placement *place,
                       const check_arena *arena, uint64_t *out_row, uint64_t *out_column) {
  bool is_math = pdrt_ir_describe(source->opcode)->form == PDRT_IR_FORM_MATH;
  unsigned ulps = is_math && source->type == PDRT_F64 ? REFERENCE_F64_MATH_ULPS : 0;
  for (*out_row = 0; *out_row < place->rows; ++*out_row) {
    for (*out_column = 0; *out_column < place->columns; ++*out_column) {
      size_t offset = placement_offset(place, *out_row, *out_column);
      if (!arena_accept(arena, offset, place->stored, ulps)) return true;
    }
  }
  return false;
}

/* Such as "add.f32", or with the type of the argument where it differs, "cast.i32.f32". */
static void print_name(FILE *text, const pdrt_ir_kernel *code, const pdrt_ir_instruction *source) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(source->opcode);
  fprintf(text, "%s.%s", info->name, pdrt_type_name(source->type));
  pdrt_type given = info->arity ? code->instructions[source->arguments[0]].type : source->type;
  if (given != source->type && info->form != PDRT_IR_FORM_SELECT) {
    fprintf(text, ".%s", pdrt_type_name(given));
  }
}

static void print_arguments(FILE *text, const pdrt_ir_kernel *code, const pdrt_ir_launch *launch,
                            const pdrt_ir_instruction *source, uint64_t row, uint64_t column) {
  static const char *const levels[] = {" per launch", " per row", ""};
  static uint64_t values[PDRT_IR_MAX_INSTRUCTIONS];
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(source->opcode);
  if (instruction_is_sink(source) || info->form == PDRT_IR_FORM_ROW) return;
  if (!reference_inspect(code, launch, row, column, values)) return;
  for (unsigned i = 0; i < info->arity; i++) {
    const pdrt_ir_instruction *argument = &code->instructions[source->arguments[i]];
    uint64_t element = 0;
    element_write(argument->type, &element, values[source->arguments[i]]);
    fprintf(text, "%s%s%s", i ? " and " : " of ", element_format(argument->type, &element).text,
            levels[argument->level]);
  }
}

void expect_results(const pdrt_ir_kernel *code, const pdrt_ir_launch *launch,
                    const placement *places, const check_arena *arena, const char *circumstances) {
  check_verdict verdict = {0};
  FILE *text = fmemopen(verdict.detail, sizeof verdict.detail - 1, "w");
  REQUIRE(text, "the check itself has no memory");
  unsigned wrong = 0;
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *sink = &code->instructions[i];
    if (!instruction_is_sink(sink)) continue;
    const pdrt_ir_instruction *source = producer(code, sink);
    const placement *place = &places[sink->slot];
    uint64_t row = 0;
    uint64_t column = 0;
    if (!find_wrong(source, place, arena, &row, &column)) continue;

    if (wrong++) fputs(wrong == 2 ? "; also wrong: " : ", ", text);
    print_name(text, code, source);
    if (wrong > 1) continue;
    print_arguments(text, code, launch, source, row, column);
    size_t offset = placement_offset(place, row, column);
    fprintf(text, " gave %s, not %s, at (%" PRIu64 ", %" PRIu64 ") of %s operand %u; %s",
            element_format(place->stored, arena->actual + offset).text,
            element_format(place->stored, arena->expected + offset).text, row, column,
            pdrt_type_name(place->stored), sink->slot, circumstances);
  }
  fclose(text);
  REQUIRE(!wrong, "%s", verdict.detail);
}

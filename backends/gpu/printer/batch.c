/* The innermost loop's body: a thread loads a batch of elements, computes, and then stores. */
#include "gpu/kernels/parameters.h"
#include "gpu/printer/printer.h"

/* An indexed load is made even if nothing uses it, since its index must be checked. */
static bool is_goal(const gpu_printer *printer, uint32_t index, uint32_t pass) {
  const gpu_code *code = printer->code;
  const gpu_instruction *instruction = &code->instructions[index];
  if (gpu_is_reduction(instruction)) return instruction->stage == pass;
  bool is_last = code->has_segments || pass > code->passes;
  bool is_unchecked = instruction->ir.opcode == PDRT_IR_LOAD_AT && !printer->evaluated[index];
  return is_last && instruction->inner && (gpu_is_sink(instruction) || is_unchecked);
}

bool gpu_begin_pass(gpu_printer *printer, uint32_t pass) {
  const gpu_code *code = printer->code;
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    printer->evaluated[i] |= printer->in_pass[i];
    printer->in_pass[i] = is_goal(printer, i, pass);
  }
  bool any = false;
  for (uint32_t i = code->instruction_count; i-- > 0;) {
    if (!printer->in_pass[i]) continue;
    any = true;
    for (unsigned j = 0; j < code->instructions[i].arity; j++) {
      uint16_t argument = code->instructions[i].ir.arguments[j];
      bool is_held = printer->schedule.holds_row && printer->evaluated[argument];
      if (code->instructions[argument].inner && !is_held) printer->in_pass[argument] = true;
    }
  }
  return any;
}

typedef enum phase { LOADS, ARITHMETIC, STORES } phase;

static bool is_in_phase(const gpu_printer *printer, uint32_t index, phase wanted) {
  const gpu_instruction *instruction = &printer->code->instructions[index];
  phase moves = gpu_is_sink(instruction) ? STORES : LOADS;
  return printer->in_pass[index] && wanted == (instruction->batched ? moves : ARITHMETIC);
}

static void print_wide_store(gpu_printer *printer, uint32_t index) {
  const gpu_instruction *instruction = &printer->code->instructions[index];
  gpu_print_about(printer, index,
                  gpu_index_of(instruction) < 0 ? "store_pack_$m($o, row, first"
                                                : "if (good$i) store_pack_$m($o, $x, first");
  uint16_t value = instruction->ir.arguments[0];
  for (int j = 0; j < GPU_PACK; j++) {
    gpu_print(printer->text, ", v%u", value);
    if (printer->code->instructions[value].inner) gpu_print(printer->text, "[%d]", j);
  }
  gpu_print(printer->text, ");\n");
}

static void print_wide(gpu_printer *printer, uint32_t index) {
  switch (printer->code->instructions[index].ir.opcode) {
    case PDRT_IR_LOAD:
      gpu_print_about(printer, index, "load_pack_$m($o, row, first, v$i);\n");
      break;
    case PDRT_IR_LOAD_AT:
      gpu_print_about(printer, index, "if (good$i) load_pack_$m($o, $x, first, v$i);\n");
      break;
    case PDRT_IR_RANDOM:
      gpu_print_about(printer, index,
                      "random_pack_$t($a, $b, (u64)row * g.columns + first, v$i);\n");
      break;
    default:
      print_wide_store(printer, index);
  }
}

static void print_single(gpu_printer *printer, uint32_t index) {
  const gpu_code *code = printer->code;
  const gpu_instruction *instruction = &code->instructions[index];
  if (!instruction->batched) gpu_print_index_check(printer, index, "live && ");
  const char *pattern = gpu_is_sink(instruction) ? "$e;\n" : "$v = $e;\n";
  if (gpu_is_reduction(instruction)) pattern = "lane$i = $r_join(lane$i, $a);\n";
  if (instruction->ir.opcode == PDRT_IR_ROW_FIND) {
    pattern = pdrt_type_is_float(code->instructions[instruction->ir.arguments[0]].ir.type)
                  ? "if ($b != $b ? $a != $a : pdrt_math_bits_$s($a) == pdrt_math_bits_$s($b))"
                    " lane$i = $r_join(lane$i, column);\n"
                  : "if ($a == $b) lane$i = $r_join(lane$i, column);\n";
  }
  if ((int)index == code->first_count && printer->schedule.layout == GPU_ELEMENTS) {
    pattern = "if (good$i) count_in_bins($o, $x, bins);\n";
  }
  gpu_print_about(printer, index, pattern);
}

static void print_each(gpu_printer *printer, phase wanted,
                       void (*print)(gpu_printer *printer, uint32_t index)) {
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    if (is_in_phase(printer, i, wanted)) print(printer, i);
  }
}

static void print_phase(gpu_printer *printer, phase wanted) {
  const gpu_code *code = printer->code;
  bool any = false;
  for (uint32_t i = 0; i < code->instruction_count; i++) any |= is_in_phase(printer, i, wanted);
  if (!any) return;

  bool are_elements = printer->schedule.layout == GPU_ELEMENTS;
  if (are_elements && wanted != ARITHMETIC && printer->schedule.contiguous) {
    gpu_print(printer->text, "if (left >= WIDTH) {\n");
    print_each(printer, wanted, print_wide);
    gpu_print(printer->text, "} else ");
  }
  gpu_print(printer->text,
            "{ EACH {\n"
            "const i64 %s = first + j * step;\n"
            "const bool live = j * step < left;\n",
            code->has_segments ? "row" : "column");
  /* Without a branch, a batch's chains and gathers overlap. Elements past the end compute on zeros,
   * which is harmless outside a reduction. */
  if (!are_elements || wanted != ARITHMETIC) gpu_print(printer->text, "if (!live) continue;\n");
  print_each(printer, wanted, print_single);
  gpu_print(printer->text, "} }\n");
}

void gpu_print_batch(gpu_printer *printer) {
  gpu_print(printer->text, "const int left = (int)lesser(end - first, WIDTH * step);\n");
  for (uint32_t i = 0; i < printer->code->instruction_count; i++) {
    const gpu_instruction *instruction = &printer->code->instructions[i];
    if (!printer->in_pass[i] || !instruction->inner) continue;
    if (instruction->batched) gpu_print_index_check(printer, i, "");
    if (!gpu_is_sink(instruction) && !printer->schedule.holds_row) {
      gpu_print_about(printer, i,
                      instruction->batched ? "$t v$i[WIDTH] = {0};\n" : "$t v$i[WIDTH];\n");
    }
  }
  print_phase(printer, LOADS);
  print_phase(printer, ARITHMETIC);
  print_phase(printer, STORES);
}

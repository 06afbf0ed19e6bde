/* The text of single instructions. */
#include <inttypes.h>
#include <string.h>

#include "gpu/printer/printer.h"

static const char *cast_pattern(pdrt_type from, pdrt_type to) {
  if (to == PDRT_BOOL) return "$a != 0";
  bool saturates = pdrt_type_is_float(from) && !pdrt_type_is_float(to);
  return saturates ? "pdrt_math_$t_from_$s($a)" : "($t)$a";
}

static const char *memory_pattern(const gpu_instruction *instruction) {
  static const char *const loads[] = {[PDRT_IR_PER_LAUNCH] = "load_$m($o, 0, 0)",
                                      [PDRT_IR_PER_ROW] = "load_$m($o, row, 0)",
                                      [PDRT_IR_PER_ELEMENT] = "load_$m($o, row, column)"};
  bool per_element = instruction->ir.level == PDRT_IR_PER_ELEMENT;
  switch (instruction->ir.opcode) {
    case PDRT_IR_LOAD:
      return loads[instruction->ir.level];
    case PDRT_IR_LOAD_AT:
      return per_element ? "good$i ? load_$m($o, $x, column) : 0"
                         : "good$i ? load_$m($o, $x, 0) : 0";
    case PDRT_IR_STORE:
      return per_element ? "store_$m($o, row, column, $a)" : "store_$m($o, row, 0, $a)";
    case PDRT_IR_STORE_AT:
      return "if (good$i) store_$m($o, $x, column, $a)";
    default:
      return "if (good$i) add_count($o, $x, 1)";
  }
}

/* Signed overflow is undefined in the kernel's language, so integers wrap as unsigned ones. */
static const char *arithmetic_pattern(const gpu_instruction *instruction) {
  pdrt_type type = instruction->ir.type;
  bool is_float = pdrt_type_is_float(type);
  switch (instruction->ir.opcode) {
    case PDRT_IR_NEGATE:
      return is_float ? "-$a" : "($t)(0 - ($u)$a)";
    case PDRT_IR_ABS:
      return is_float ? "pdrt_math_abs_$t($a)" : "$a < 0 ? ($t)(0 - ($u)$a) : $a";
    case PDRT_IR_NOT:
      return type == PDRT_BOOL ? "!$a" : "~$a";
    case PDRT_IR_ADD:
      return is_float ? "$a + $b" : "($t)(($u)$a + ($u)$b)";
    case PDRT_IR_SUBTRACT:
      return is_float ? "$a - $b" : "($t)(($u)$a - ($u)$b)";
    case PDRT_IR_MULTIPLY:
      return is_float ? "$a * $b" : "($t)(($u)$a * ($u)$b)";
    default:
      break;
  }
  /* The rest are functions named after their opcodes: the vendor's for f64 math, else pdrt's. */
  if (instruction->form == PDRT_IR_FORM_MATH && type == PDRT_F64) {
    return instruction->arity == 1 ? "$n($a)" : "$n($a, $b)";
  }
  static const char *const calls[] = {NULL, "pdrt_math_$n_$s($a)", "pdrt_math_$n_$s($a, $b)",
                                      "pdrt_math_$n_$s($a, $b, $c)"};
  return calls[instruction->arity];
}

static const char *const fixed_patterns[PDRT_IR_OPCODE_COUNT] = {
    [PDRT_IR_CONSTANT] = "$t_of_bits($k)",
    [PDRT_IR_SCALAR] = "$t_of_bits($k)",
    [PDRT_IR_ROW] = "($t)row",
    [PDRT_IR_COLUMN] = "($t)column",
    [PDRT_IR_RANDOM] = "pdrt_math_random_$t($a, $b, (u64)row * g.columns + column)",
    [PDRT_IR_DIVIDE] = "$a / $b",
    [PDRT_IR_AND] = "$a & $b",
    [PDRT_IR_OR] = "$a | $b",
    [PDRT_IR_XOR] = "$a ^ $b",
    [PDRT_IR_SHIFT_LEFT] = "($t)(($u)$a << ($b & (8 * sizeof($t) - 1)))",
    [PDRT_IR_SHIFT_RIGHT] = "($t)(($u)$a >> ($b & (8 * sizeof($t) - 1)))",
    [PDRT_IR_EQUAL] = "$a == $b",
    [PDRT_IR_NOT_EQUAL] = "$a != $b",
    [PDRT_IR_LESS] = "$a < $b",
    [PDRT_IR_LESS_EQUAL] = "$a <= $b",
    [PDRT_IR_SELECT] = "$a ? $b : $c",
};

static const char *pattern_of(const gpu_code *code, const gpu_instruction *instruction) {
  const pdrt_ir_instruction *ir = &instruction->ir;
  if (fixed_patterns[ir->opcode]) return fixed_patterns[ir->opcode];
  if (instruction->form == PDRT_IR_FORM_SOURCE || gpu_is_sink(instruction)) {
    return memory_pattern(instruction);
  }
  if (ir->opcode == PDRT_IR_CAST) {
    return cast_pattern(code->instructions[ir->arguments[0]].ir.type, ir->type);
  }
  if (ir->opcode == PDRT_IR_BIT_CAST) {
    return pdrt_type_is_float(ir->type) ? "$t_of_bits($a)" : "($t)pdrt_math_bits_$s($a)";
  }
  return arithmetic_pattern(instruction);
}

static void print_value(gpu_printer *printer, uint32_t index) {
  gpu_print(printer->text, "v%u%s", index, printer->code->instructions[index].inner ? "[j]" : "");
}

/* "sum", "min" or "max": the end of the opcode's name. A search takes the least column. */
static const char *reduction_of(const pdrt_ir_instruction *ir) {
  if (ir->opcode == PDRT_IR_ROW_FIND) return "min";
  return strchr(pdrt_ir_describe(ir->opcode)->name, '_') + 1;
}

static const char *reduced_type_of(const pdrt_ir_instruction *ir) {
  if (strcmp(reduction_of(ir), "sum") != 0) return pdrt_type_name(ir->type);
  return pdrt_type_is_float(ir->type) ? "f64" : "i64";
}

/* An index for the whole launch is bad from the first row on. */
static const char *position_of(const gpu_instruction *index) {
  static const char *const positions[] = {[PDRT_IR_PER_LAUNCH] = "0",
                                          [PDRT_IR_PER_ROW] = "row",
                                          [PDRT_IR_PER_ELEMENT] = "(u64)row * g.columns + column"};
  return positions[index->ir.level];
}

static const char *word_for(const gpu_code *code, const gpu_instruction *instruction, char letter) {
  const pdrt_ir_instruction *ir = &instruction->ir;
  switch (letter) {
    case 't':
      return pdrt_type_name(ir->type);
    case 'u':
      return ir->type == PDRT_I32 ? "u32" : "u64";
    case 's':
      return pdrt_type_name(code->instructions[ir->arguments[0]].ir.type);
    case 'n':
      return pdrt_ir_describe(ir->opcode)->name;
    case 'm':
      return pdrt_type_name(code->operand_types[ir->slot]);
    case 'p':
      return position_of(&code->instructions[gpu_index_of(instruction)]);
    default:
      return reduced_type_of(ir);
  }
}

static void print_replacement(gpu_printer *printer, uint32_t index, char letter) {
  const gpu_instruction *instruction = &printer->code->instructions[index];
  const pdrt_ir_instruction *ir = &instruction->ir;
  switch (letter) {
    case 'a':
    case 'b':
    case 'c':
      print_value(printer, ir->arguments[letter - 'a']);
      break;
    case 'v':
      print_value(printer, index);
      break;
    case 'x':
      print_value(printer, gpu_index_of(instruction));
      break;
    case 'i':
      gpu_print(printer->text, "%u", index);
      break;
    case 'o':
      gpu_print(printer->text, "o%u", ir->slot);
      break;
    case 'k':
      if (ir->opcode == PDRT_IR_SCALAR) gpu_print(printer->text, "s%u", ir->slot);
      if (ir->opcode == PDRT_IR_CONSTANT) gpu_print(printer->text, "0x%" PRIx64 "ull", ir->bits);
      break;
    case 'r':
      gpu_print(printer->text, "%s_%s", reduction_of(ir), reduced_type_of(ir));
      break;
    case 'e':
      gpu_print_about(printer, index, pattern_of(printer->code, instruction));
      break;
    default:
      gpu_print(printer->text, "%s", word_for(printer->code, instruction, letter));
  }
}

void gpu_print_about(gpu_printer *printer, uint32_t index, const char *pattern) {
  for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
    gpu_print(printer->text, "%.*s", (int)(mark - pattern), pattern);
    print_replacement(printer, index, mark[1]);
  }
  gpu_print(printer->text, "%s", pattern);
}

void gpu_print_index_check(gpu_printer *printer, uint32_t index, const char *condition) {
  if (gpu_index_of(&printer->code->instructions[index]) < 0) return;
  gpu_print(printer->text, "const bool good%u = %s", index, condition);
  gpu_print_about(printer, index, "is_good_index($o, $x, $p, &fault);\n");
}

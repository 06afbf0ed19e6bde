/* The IR verifier. What it accepts must compile for the CPU and match the reference evaluator.
 *
 * Each line of an input is a word and up to three numbers. An argument counts back from the latest
 * value.
 *
 *   grid ROWS COLUMNS          operand TYPE           poke OFFSET BYTE (into the finished code)
 *   constant TYPE BITS         scalar TYPE BITS       row TYPE, column TYPE
 *   load SLOT LEVEL            load_at A SLOT LEVEL   random A B TYPE
 *   cast A TYPE                store A SLOT LEVEL     store_at A SLOT B
 *   count A SLOT               segment_* A SLOT FLAGS any other opcode: A B C */
#include "cpu/kernel/comparison.h"
#include "fuzz/fuzz.h"

enum { MOST_POKES = 16, MOST_COST = 20000 };

static unsigned opcode_named(const char *word) {
  unsigned opcode = 0;
  while (pdrt_ir_describe(opcode) && strcmp(pdrt_ir_describe(opcode)->name, word) != 0) opcode++;
  return opcode;
}

static void add_instruction(comparison *test, pdrt_ir_opcode opcode, const uint64_t *numbers) {
  kernel_writer *writer = &test->writer;
  writer_value from[3] = {0};
  for (size_t i = 0; i < 3 && writer->value_count; i++) {
    from[i] = writer->value_count - 1 - numbers[i] % writer->value_count;
  }
  uint16_t slot = numbers[opcode != PDRT_IR_LOAD] % PDRT_IR_MAX_OPERANDS;
  uint8_t first = (uint8_t)numbers[0], second = (uint8_t)numbers[1], third = (uint8_t)numbers[2];
  switch (opcode) {
    case PDRT_IR_CONSTANT:
      writer_constant(writer, first, numbers[1]);
      break;
    case PDRT_IR_SCALAR:
      test->scalars[writer->scalar_count % PDRT_IR_MAX_SCALARS] = numbers[1];
      writer_scalar(writer, first);
      break;
    case PDRT_IR_ROW:
      writer_row(writer, first);
      break;
    case PDRT_IR_COLUMN:
      writer_column(writer, first);
      break;
    case PDRT_IR_LOAD:
      writer_load(writer, slot, second);
      break;
    case PDRT_IR_LOAD_AT:
      writer_load_at(writer, slot, third, from[0]);
      break;
    case PDRT_IR_RANDOM:
      writer_random(writer, third, from[0], from[1]);
      break;
    case PDRT_IR_CAST:
      writer_cast(writer, second, from[0]);
      break;
    case PDRT_IR_STORE:
      writer_store(writer, slot, third, from[0]);
      break;
    case PDRT_IR_STORE_AT:
      writer_store_at(writer, slot, from[0], from[2]);
      break;
    case PDRT_IR_COUNT:
      writer_count(writer, slot, from[0]);
      break;
    case PDRT_IR_SEGMENT_SUM:
    case PDRT_IR_SEGMENT_MIN:
    case PDRT_IR_SEGMENT_MAX:
      writer_segment(writer, opcode, slot, from[0], third);
      break;
    default:
      writer_apply(writer, opcode, from[0], from[1], from[2]);
  }
}

static void read_kernel(char *text, comparison *test) {
  uint64_t pokes[MOST_POKES][3];
  size_t poke_count = 0;
  for (char *line; (line = strsep(&text, "\n"));) {
    const char *word = strsep(&line, " ");
    uint64_t numbers[3] = {0};
    for (size_t i = 0; line && i < 3; i++) numbers[i] = strtoull(line, &line, 0);
    unsigned opcode = opcode_named(word);
    if (opcode < PDRT_IR_OPCODE_COUNT) {
      add_instruction(test, opcode, numbers);
    } else if (strcmp(word, "operand") == 0 && test->writer.operand_count < PDRT_IR_MAX_OPERANDS) {
      operand_setup setup = {numbers[1] % LAYOUT_WRITABLE_COUNT, .bound = 4};
      comparison_operand(test, (uint8_t)numbers[0], setup);
    } else if (strcmp(word, "grid") == 0) {
      test->launch.rows = 1 + (numbers[0] - 1) % 100;
      test->launch.columns = 1 + (numbers[1] - 1) % 5000;
    } else if (strcmp(word, "poke") == 0 && poke_count < MOST_POKES) {
      memcpy(pokes[poke_count++], numbers, sizeof numbers);
    }
  }
  uint8_t *code = (uint8_t *)test->writer.instructions;
  for (size_t i = 0; i < poke_count; i++) {
    code[pokes[i][0] % sizeof test->writer.instructions] = (uint8_t)pokes[i][1];
  }
}

static void *copy_of(const void *bytes, size_t size) {
  void *copy = malloc(size ? size : 1);
  expect(copy);
  return memcpy(copy, bytes, size);
}

/* In arrays of their exact sizes, so that a sanitizer sees a read past either. */
static pdrt_status verify(const kernel_writer *writer) {
  pdrt_ir_kernel kernel = writer_kernel(writer);
  size_t count = writer->value_count + writer->sink_count;
  void *instructions = copy_of(kernel.instructions, count * sizeof *kernel.instructions);
  void *types = copy_of(kernel.operand_types, kernel.operand_count);
  kernel.instructions = instructions;
  kernel.operand_types = types;
  pdrt_status status = pdrt_ir_verify(&kernel);
  free(instructions);
  free(types);
  return status;
}

/* Whether <pdrt/ir.h> defines every bit that the instruction gives or writes. */
static bool is_defined(const pdrt_ir_kernel *kernel, const pdrt_ir_instruction *self) {
  if (pdrt_ir_describe(self->opcode)->form == PDRT_IR_FORM_MATH) return self->type == PDRT_F32;
  if (self->opcode == PDRT_IR_BIT_CAST) return pdrt_type_is_float(self->type); /* else a NaN's */
  for (const pdrt_ir_instruction *load = kernel->instructions;
       instruction_is_sink(self) && load < self; load++) {
    if ((load->opcode != PDRT_IR_LOAD && load->opcode != PDRT_IR_LOAD_AT) ||
        load->slot != self->slot) {
      continue;
    }
    if (load->opcode != PDRT_IR_LOAD || self->opcode != PDRT_IR_STORE ||
        load->level != self->level) {
      return false;
    }
  }
  return true;
}

/* Makes the launch a lawful one. Returns false if there is none, or if it is too much work. */
static bool prepare_launch(comparison *test) {
  pdrt_ir_kernel kernel = writer_kernel(&test->writer);
  pdrt_ir_launch *launch = &test->launch;
  for (uint32_t i = 0; i < kernel.operand_count; i++) test->operands[i].height = launch->rows;
  for (uint32_t i = 0; i < kernel.instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &kernel.instructions[i];
    if (!is_defined(&kernel, instruction)) return false;
    if (instruction->opcode == PDRT_IR_STORE_AT) launch->rows = 1; /* so no positions meet */
    if (pdrt_ir_describe(instruction->opcode)->form == PDRT_IR_FORM_SEGMENT) {
      launch->segment_rows = 1 + launch->rows / 2;
      launch->segment_count = 1 + (launch->rows - 1) / launch->segment_rows;
    }
  }
  return test->operands[0].height * launch->columns *
             (kernel.instruction_count + kernel.operand_count) <=
         MOST_COST;
}

void fuzz_one(char *text, size_t size) {
  (void)size;
  comparison *test = comparison_create(0, 3, 5);
  read_kernel(text, test);
  pdrt_status status = verify(&test->writer);
  if (status == PDRT_OK && prepare_launch(test)) {
    comparison_finish(test);
    return;
  }
  if (status == PDRT_OK) {
    pdrt_cpu_kernel_release(comparison_compile(&test->writer, PDRT_CPU_BASELINE));
  } else {
    expect_refusal(status, "");
  }
  free(test);
}

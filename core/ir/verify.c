#include <pdrt/ir.h>

#include "base/error.h"

/* Each check returns the rule that is broken, or NULL. */

static bool allows(const pdrt_ir_opcode_info *info, unsigned type) {
  return type < PDRT_TYPE_COUNT && (info->types >> type & 1);
}

static bool is_integer(unsigned type) {
  return type == PDRT_I32 || type == PDRT_I64;
}

static bool is_sink(const pdrt_ir_instruction *instruction) {
  pdrt_ir_form form = pdrt_ir_describe(instruction->opcode)->form;
  return form == PDRT_IR_FORM_SINK || form == PDRT_IR_FORM_SEGMENT;
}

typedef struct site {
  const pdrt_ir_kernel *kernel;
  const pdrt_ir_instruction *self;
  const pdrt_ir_opcode_info *info;
  pdrt_ir_instruction a, b, c; /* the arguments' instructions, or zeros */
  unsigned argument_level;     /* the highest of them */
} site;

static const char *check_operand(const site *at, unsigned value_type) {
  if (at->self->slot >= at->kernel->operand_count) return "its operand does not exist";
  if (pdrt_ir_value_type(at->kernel->operand_types[at->self->slot]) != value_type) {
    return "its operand holds another type";
  }
  return NULL;
}

static const char *check_bits(const pdrt_ir_instruction *constant) {
  uint64_t largest = pdrt_type_size(constant->type) == 8 ? UINT64_MAX : UINT32_MAX;
  if (constant->type == PDRT_BOOL) largest = 1;
  return constant->bits > largest ? "its bits do not fit its type" : NULL;
}

static const char *check_source(const site *at) {
  unsigned level = at->self->level;
  if (!allows(at->info, at->self->type)) return "its type is not allowed";
  switch (at->self->opcode) {
    case PDRT_IR_CONSTANT:
      return level != PDRT_IR_PER_LAUNCH ? "it must be per launch" : check_bits(at->self);
    case PDRT_IR_SCALAR:
      if (at->self->slot >= at->kernel->scalar_count) return "its scalar does not exist";
      return level != PDRT_IR_PER_LAUNCH ? "it must be per launch" : NULL;
    case PDRT_IR_ROW:
      return level != PDRT_IR_PER_ROW ? "it must be per row" : NULL;
    case PDRT_IR_LOAD:
      return check_operand(at, at->self->type);
    case PDRT_IR_LOAD_AT:
      if (!is_integer(at->a.type)) return "its index must be an integer";
      if (level == PDRT_IR_PER_LAUNCH || level < at->a.level) return "its level is too low";
      return check_operand(at, at->self->type);
    case PDRT_IR_RANDOM:
      if (at->a.type != PDRT_I64 || at->b.type != PDRT_I64 || at->argument_level) {
        return "its key and counter must be i64 per launch";
      }
      break;
    default:
      break;
  }
  return level != PDRT_IR_PER_ELEMENT ? "it must be per element" : NULL;
}

static bool converts(const site *at) {
  unsigned from = at->a.type;
  unsigned to = at->self->type;
  switch (at->self->opcode) {
    case PDRT_IR_CAST:
      return from != to && allows(at->info, to);
    case PDRT_IR_BIT_CAST:
      return from != to && allows(at->info, to) && pdrt_type_size(from) == pdrt_type_size(to);
    case PDRT_IR_NORMAL:
      return to == (from == PDRT_I32 ? PDRT_F32 : PDRT_F64);
    default:
      return to == PDRT_F32;
  }
}

static bool has_fitting_types(const site *at) {
  unsigned type = at->self->type;
  unsigned arity = at->info->arity;
  switch (at->info->form) {
    case PDRT_IR_FORM_COMPARE:
      return allows(at->info, at->a.type) && at->b.type == at->a.type && type == PDRT_BOOL;
    case PDRT_IR_FORM_SELECT:
      return at->a.type == PDRT_BOOL && at->b.type == type && at->c.type == type;
    case PDRT_IR_FORM_CONVERT:
      return allows(at->info, at->a.type) && converts(at);
    default:
      return allows(at->info, type) && at->a.type == type && (arity < 2 || at->b.type == type) &&
             (arity < 3 || at->c.type == type);
  }
}

static const char *check_row_reduction(const site *at) {
  unsigned expected = at->a.type;
  if (at->self->opcode == PDRT_IR_ROW_SUM) expected = is_integer(expected) ? PDRT_I64 : PDRT_F64;
  if (at->self->opcode == PDRT_IR_ROW_FIND) {
    if (at->b.type != at->a.type) return "its types do not fit";
    if (at->b.level == PDRT_IR_PER_ELEMENT) return "what it looks for must not vary along the row";
    expected = PDRT_I64;
  }
  if (!allows(at->info, at->a.type) || at->self->type != expected) return "its types do not fit";
  return at->self->level != PDRT_IR_PER_ROW ? "it must be per row" : NULL;
}

static const char *check_sink(const site *at) {
  const pdrt_ir_instruction *self = at->self;
  if (!allows(at->info, at->a.type) || self->type != at->a.type) return "its types do not fit";
  if (self->slot >= at->kernel->operand_count) return "its operand does not exist";
  if (self->opcode == PDRT_IR_STORE) {
    if (self->level == PDRT_IR_PER_LAUNCH || self->level < at->a.level) {
      return "its level is too low";
    }
    return check_operand(at, self->type);
  }
  if (self->level != PDRT_IR_PER_ELEMENT) return "it must be per element";
  if (self->opcode == PDRT_IR_STORE_AT) {
    return is_integer(at->b.type) ? check_operand(at, self->type) : "its index must be an integer";
  }

  unsigned stored = at->kernel->operand_types[self->slot];
  bool fits = stored == self->type;
  if (self->opcode == PDRT_IR_COUNT || self->opcode == PDRT_IR_SEGMENT_SUM) {
    fits = is_integer(self->type) ? stored == PDRT_I64 : stored == PDRT_F32 || stored == PDRT_F64;
  }
  return fits ? NULL : "its operand holds another type";
}

static const char *check_unused_fields(const site *at) {
  const pdrt_ir_instruction *self = at->self;
  bool is_sum = self->opcode == PDRT_IR_ROW_SUM || self->opcode == PDRT_IR_SEGMENT_SUM;
  bool has_slot = is_sink(self) || self->opcode == PDRT_IR_SCALAR || self->opcode == PDRT_IR_LOAD ||
                  self->opcode == PDRT_IR_LOAD_AT;
  bool is_dirty = (self->flags & ~(is_sum ? PDRT_IR_CHUNK : 0)) || (self->slot && !has_slot) ||
                  (self->bits && self->opcode != PDRT_IR_CONSTANT);
  for (unsigned i = at->info->arity; i < 3; i++) is_dirty |= self->arguments[i] != 0;
  return is_dirty ? "a field that it does not use is not zero" : NULL;
}

static const char *check_instruction(const pdrt_ir_kernel *kernel, uint32_t index) {
  const pdrt_ir_instruction *self = &kernel->instructions[index];
  site at = {.kernel = kernel, .self = self, .info = pdrt_ir_describe(self->opcode)};
  if (self->level > PDRT_IR_PER_ELEMENT) return "its level is unknown";
  if (index && is_sink(self - 1) && !is_sink(self)) return "it comes after a sink";
  pdrt_ir_instruction *arguments[] = {&at.a, &at.b, &at.c};
  for (unsigned i = 0; i < at.info->arity && i < 3; i++) {
    if (self->arguments[i] >= index) return "an argument does not come before it";
    *arguments[i] = kernel->instructions[self->arguments[i]];
    if (is_sink(arguments[i])) return "an argument is a sink";
    if (arguments[i]->level > at.argument_level) at.argument_level = arguments[i]->level;
  }
  const char *rule = check_unused_fields(&at);
  if (rule) return rule;
  if (at.info->form == PDRT_IR_FORM_SOURCE) return check_source(&at);
  if (at.info->form == PDRT_IR_FORM_ROW) return check_row_reduction(&at);
  if (is_sink(self)) return check_sink(&at);
  if (!has_fitting_types(&at)) return "its types do not fit";
  return self->level != at.argument_level ? "its level is not that of its arguments" : NULL;
}

static pdrt_status check_counts(const pdrt_ir_kernel *kernel) {
  if (kernel->instruction_count > PDRT_IR_MAX_INSTRUCTIONS ||
      kernel->operand_count > PDRT_IR_MAX_OPERANDS || kernel->scalar_count > PDRT_IR_MAX_SCALARS) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED,
                     "a kernel has %u instructions, %u operands and %u scalars; the limits are "
                     "%d, %d and %d",
                     kernel->instruction_count, kernel->operand_count, kernel->scalar_count,
                     PDRT_IR_MAX_INSTRUCTIONS, PDRT_IR_MAX_OPERANDS, PDRT_IR_MAX_SCALARS);
  }
  if (!kernel->instructions || !kernel->operand_types) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "a kernel needs instructions and operand types");
  }
  for (uint32_t i = 0; i < kernel->operand_count; i++) {
    if (kernel->operand_types[i] >= PDRT_TYPE_COUNT) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "operand %u has the unknown type %u", i,
                       kernel->operand_types[i]);
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_ir_verify(const pdrt_ir_kernel *kernel) {
  PDRT_REQUIRE(kernel);
  pdrt_ir_kernel code;
  PDRT_TRY(pdrt_options_read("pdrt_ir_kernel", kernel, &code, sizeof code));
  PDRT_TRY(check_counts(&code));

  unsigned forms = 0;
  uint64_t written = 0;
  for (uint32_t i = 0; i < code.instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code.instructions[i];
    const pdrt_ir_opcode_info *info = pdrt_ir_describe(instruction->opcode);
    if (!info) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "instruction %u has the unknown opcode %u", i,
                       instruction->opcode);
    }
    const char *rule = check_instruction(&code, i);
    if (!rule && is_sink(instruction)) {
      if (written >> instruction->slot & 1) rule = "its operand has a sink already";
      written |= UINT64_C(1) << instruction->slot;
    }
    if (rule) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "instruction %u (%s): %s", i, info->name, rule);
    }
    forms |= 1u << info->form;
  }
  if (!written) return pdrt_fail(PDRT_INVALID_ARGUMENT, "a kernel needs a sink");
  if ((forms >> PDRT_IR_FORM_SEGMENT & 1) &&
      (forms & (1u << PDRT_IR_FORM_ROW | 1u << PDRT_IR_FORM_SINK))) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "a kernel with segment sinks cannot have row reductions or other sinks");
  }
  return PDRT_OK;
}

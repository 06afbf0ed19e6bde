/* Every arithmetic opcode with every type that it takes, and with arguments of every level. The
 * list comes from the table in ir.h, so a new opcode is checked without a word here. */
#include <stdio.h>

#include "reference/value.h"
#include "rule.h"
#include "trial.h"

typedef struct operation {
  pdrt_ir_opcode opcode;
  pdrt_type given, result; /* the result matters to CAST alone */
} operation;

/* Which operations to take, the level of each argument, and how to launch them. */
typedef struct sweep {
  unsigned types;
  unsigned least_arity;
  pdrt_ir_level levels[3];
  sampler samplers[3];
  check_trial trial;
  unsigned launches;
} sweep;

/* A kernel being filled with operations, which share their inputs. */
typedef struct batch {
  check_subject *subject;
  const sweep *plan;
  struct {
    bool loaded;
    writer_value value;
  } inputs[PDRT_TYPE_COUNT][3];
} batch;

typedef struct shortfall {
  size_t count;
  char first_message[200];
} shortfall;

static size_t list_operations(const sweep *plan, operation *operations) {
  size_t count = 0;
  for (pdrt_type given = 0; given < PDRT_TYPE_COUNT; given++) {
    for (pdrt_ir_opcode opcode = 0; opcode < PDRT_IR_OPCODE_COUNT; opcode++) {
      const pdrt_ir_opcode_info *info = pdrt_ir_describe(opcode);
      bool is_arithmetic = info->form >= PDRT_IR_FORM_PLAIN && info->form <= PDRT_IR_FORM_CONVERT;
      if (!is_arithmetic || info->arity < plan->least_arity) continue;
      if (!(info->types & plan->types & 1u << given)) continue;
      for (pdrt_type result = 0; result < PDRT_TYPE_COUNT; result++) {
        bool is_other_value = result != given && (PDRT_IR_VALUES & 1u << result);
        if (opcode == PDRT_IR_CAST ? is_other_value : result == given) {
          operations[count++] = (operation){opcode, given, result};
        }
      }
    }
  }
  return count;
}

static writer_value input(batch *kernel, pdrt_type type, unsigned position) {
  if (!kernel->inputs[type][position].loaded) {
    kernel->inputs[type][position].loaded = true;
    kernel->inputs[type][position].value = subject_input(
        kernel->subject, type, kernel->plan->levels[position], kernel->plan->samplers[position]);
  }
  return kernel->inputs[type][position].value;
}

/* The bits of a NaN are not defined, so they are kept from a bit cast. */
static writer_value without_nan(kernel_writer *writer, pdrt_type type, writer_value value) {
  writer_value is_number = writer_binary(writer, PDRT_IR_EQUAL, value, value);
  return writer_apply(writer, PDRT_IR_SELECT, is_number, value, writer_constant(writer, type, 0));
}

static void add_operation(batch *kernel, operation next) {
  kernel_writer *writer = &kernel->subject->writer;
  writer_value arguments[3] = {0};
  for (unsigned i = 0; i < pdrt_ir_describe(next.opcode)->arity; i++) {
    bool is_condition = next.opcode == PDRT_IR_SELECT && i == 0;
    arguments[i] = input(kernel, is_condition ? PDRT_BOOL : next.given, i);
  }
  if (next.opcode == PDRT_IR_BIT_CAST && pdrt_type_is_float(next.given)) {
    arguments[0] = without_nan(writer, next.given, arguments[0]);
  }
  subject_output(kernel->subject,
                 next.opcode == PDRT_IR_CAST
                     ? writer_cast(writer, next.result, arguments[0])
                     : writer_apply(writer, next.opcode, arguments[0], arguments[1], arguments[2]));
}

/* Packs the operations into as few kernels as will hold them. A kernel that the backend does not
 * support is split in two, so that whatever it does support is still checked. */
static void run_operations(check_probe *probe, const sweep *plan, const operation *operations,
                           size_t count, shortfall *lacking) {
  if (count == 0) return;
  batch kernel = {subject_make(probe), plan};
  size_t taken = 0;
  while (taken < count && kernel.subject->writer.operand_count + 4 <= PDRT_IR_MAX_OPERANDS) {
    add_operation(&kernel, operations[taken++]);
  }
  if (subject_try_compile(kernel.subject, probe)) {
    for (unsigned i = 0; i < plan->launches; i++) trial_run(probe, kernel.subject, plan->trial);
  } else if (taken > 1) {
    run_operations(probe, plan, operations, taken / 2, lacking);
    taken /= 2;
  } else if (lacking->count++ == 0) {
    snprintf(lacking->first_message, sizeof lacking->first_message, "%s", pdrt_last_error());
  }
  probe_release_all(probe);
  run_operations(probe, plan, operations + taken, count - taken, lacking);
}

static void run_sweep(check_probe *probe, sweep plan) {
  operation operations[(PDRT_IR_OPCODE_COUNT + PDRT_TYPE_COUNT) * PDRT_TYPE_COUNT];
  size_t count = list_operations(&plan, operations);
  shortfall lacking = {0};
  run_operations(probe, &plan, operations, count, &lacking);
  if (lacking.count) {
    rule_stop(CHECK_SKIPPED, "%zu of %zu operations passed, and the rest are unsupported: %s",
              count - lacking.count, count, lacking.first_message);
  }
}

/* Every pair of special values, and then seeded ones. The last columns are a vector's tail. */
static const check_trial all_pairs = {.rows = SPECIAL_VALUES + 16, .columns = SPECIAL_VALUES + 83};

static void sweep_elements(check_probe *probe, unsigned types) {
  run_sweep(probe, (sweep){types,
                           1,
                           {PDRT_IR_PER_ELEMENT, PDRT_IR_PER_ELEMENT, PDRT_IR_PER_ELEMENT},
                           {sample_by_column, sample_by_row, sample_any},
                           all_pairs,
                           1});
}

static void on_f32(check_probe *probe) {
  sweep_elements(probe, 1u << PDRT_F32);
}

static void on_f64(check_probe *probe) {
  sweep_elements(probe, 1u << PDRT_F64);
}

static void on_i32_and_bool(check_probe *probe) {
  sweep_elements(probe, 1u << PDRT_I32 | 1u << PDRT_BOOL);
}

static void on_i64(check_probe *probe) {
  sweep_elements(probe, 1u << PDRT_I64);
}

static void per_row(check_probe *probe) {
  run_sweep(probe, (sweep){PDRT_IR_VALUES,
                           1,
                           {PDRT_IR_PER_ROW, PDRT_IR_PER_ROW, PDRT_IR_PER_ROW},
                           {sample_by_row, sample_any, sample_any},
                           {.rows = 301, .columns = 2},
                           1});
}

static void per_launch(check_probe *probe) {
  run_sweep(probe, (sweep){PDRT_IR_VALUES,
                           1,
                           {PDRT_IR_PER_LAUNCH, PDRT_IR_PER_LAUNCH, PDRT_IR_PER_LAUNCH},
                           {sample_any, sample_any, sample_any},
                           {.rows = 2, .columns = 3},
                           40});
}

static void later_arguments_broadcast(check_probe *probe) {
  run_sweep(probe, (sweep){PDRT_IR_VALUES,
                           2,
                           {PDRT_IR_PER_ELEMENT, PDRT_IR_PER_ROW, PDRT_IR_PER_LAUNCH},
                           {sample_by_column, sample_by_row, sample_any},
                           {.rows = SPECIAL_VALUES + 3, .columns = SPECIAL_VALUES + 11},
                           1});
}

static void first_argument_broadcasts(check_probe *probe) {
  run_sweep(probe, (sweep){PDRT_IR_VALUES,
                           2,
                           {PDRT_IR_PER_LAUNCH, PDRT_IR_PER_ELEMENT, PDRT_IR_PER_ROW},
                           {sample_any, sample_by_column, sample_any},
                           {.rows = 2, .columns = SPECIAL_VALUES + 11},
                           20});
}

/* Shapes that a compiler is tempted to rewrite: into a fused multiply-add, by reassociating, by
 * multiplying with a reciprocal, or by dropping an operation that seems to do nothing. */
static void add_temptations(check_subject *subject, pdrt_type type) {
  kernel_writer *writer = &subject->writer;
  writer_value a = subject_input(subject, type, PDRT_IR_PER_ELEMENT, sample_by_column);
  writer_value b = subject_input(subject, type, PDRT_IR_PER_ELEMENT, sample_moderate);
  writer_value c = subject_input(subject, type, PDRT_IR_PER_ELEMENT, sample_moderate);
  writer_value zero = writer_constant(writer, type, 0);
  writer_value three = writer_constant(writer, type, value_from_real(type, 3));
  const struct {
    pdrt_ir_opcode inner, outer;
    writer_value x, y, z;
  } shapes[] = {
      {PDRT_IR_MULTIPLY, PDRT_IR_ADD, a, b, c},
      {PDRT_IR_MULTIPLY, PDRT_IR_SUBTRACT, a, c, b},
      {PDRT_IR_ADD, PDRT_IR_SUBTRACT, a, b, b},
      {PDRT_IR_DIVIDE, PDRT_IR_MULTIPLY, a, b, b},
      {PDRT_IR_SUBTRACT, PDRT_IR_MULTIPLY, a, a, b},
      {PDRT_IR_ADD, PDRT_IR_DIVIDE, a, zero, three},
      {PDRT_IR_MULTIPLY, PDRT_IR_SUBTRACT, a, zero, zero},
  };
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    writer_value inner = writer_binary(writer, shapes[i].inner, shapes[i].x, shapes[i].y);
    subject_output(subject, writer_binary(writer, shapes[i].outer, inner, shapes[i].z));
  }
  writer_value product = writer_binary(writer, PDRT_IR_MULTIPLY, b, c);
  subject_output(subject, writer_binary(writer, PDRT_IR_SUBTRACT, a, product));
}

static check_subject *temptations(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  add_temptations(subject, PDRT_F32);
  add_temptations(subject, PDRT_F64);
  subject_compile(subject, probe);
  return subject;
}

static void arithmetic_is_as_written(check_probe *probe) {
  trial_run(probe, temptations(probe), (check_trial){.rows = 8, .columns = all_pairs.columns});
}

static void caller_mode_does_not_matter(check_probe *probe) {
  check_subject *subject = temptations(probe);
  check_trial trial = {.rows = 8, .columns = all_pairs.columns, .odd_float_mode = true};
  trial_run(probe, subject, trial);
  trial.stream_flags = PDRT_BACKEND_STREAM_INLINE;
  if (probe->info.inline_streams) trial_run(probe, subject, trial);
}

const check_rule opcode_rules[] = {
    {"opcode.f32", "Every opcode on f32 gives the defined bits", on_f32, NEEDS_KERNELS},
    {"opcode.f64", "Every opcode on f64 gives the defined bits, or for math is within 4 ulp",
     on_f64, NEEDS_KERNELS},
    {"opcode.i32", "Every opcode on i32 and bool gives the defined bits", on_i32_and_bool,
     NEEDS_KERNELS},
    {"opcode.i64", "Every opcode on i64 gives the defined bits", on_i64, NEEDS_KERNELS},
    {"opcode.per_row", "Every opcode works on values per row", per_row, NEEDS_KERNELS},
    {"opcode.per_launch", "Every opcode works on values per launch", per_launch, NEEDS_KERNELS},
    {"opcode.broadcast", "Later arguments of a lower level are broadcast",
     later_arguments_broadcast, NEEDS_KERNELS},
    {"opcode.broadcast_first", "A first argument of a lower level is broadcast",
     first_argument_broadcasts, NEEDS_KERNELS},
    {"opcode.as_written", "Arithmetic is never contracted, reordered or simplified",
     arithmetic_is_as_written, NEEDS_KERNELS},
    {"opcode.float_mode", "The caller's floating-point mode changes nothing, and is kept",
     caller_mode_does_not_matter, NEEDS_KERNELS},
    {NULL},
};

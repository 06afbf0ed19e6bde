/* Where values come from, and plain stores. */
#include "reference/value.h"
#include "rule.h"
#include "trial.h"

static void constants_scalars_and_positions(check_probe *probe) {
  static const pdrt_type types[] = {PDRT_F32, PDRT_F64, PDRT_I32, PDRT_I64, PDRT_BOOL};
  /* As floats: -0, infinity and a subnormal. As integers: the least, and others of many digits. */
  static const uint64_t narrow[] = {0x80000000, 0x7f800000, 0x00000001, 0xffc00000, 0x3dcccccd};
  static const uint64_t wide[] = {0x8000000000000000, 0x7ff0000000000000, 0x0000000000000001,
                                  0xfff8000000000000, 0x3fb999999999999a};
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    pdrt_type type = types[i];
    for (size_t k = 0; k < COUNT_OF(wide); k++) {
      uint64_t bits = value_wrap(type, pdrt_type_size(type) == 8 ? wide[k] : narrow[k]);
      subject_output(subject, writer_constant(writer, type, bits));
    }
    writer_value scalar = writer_scalar(writer, type);
    subject_output(subject, scalar);
    writer_store(writer, subject_add_operand(subject, type, NULL), PDRT_IR_PER_ELEMENT, scalar);
    if (PDRT_IR_INTEGERS & 1u << type) {
      writer_value row = writer_row(writer, type);
      subject_output(subject, row);
      writer_store(writer, subject_add_operand(subject, type, NULL), PDRT_IR_PER_ELEMENT, row);
      subject_output(subject, writer_column(writer, type));
    }
  }
  subject_compile(subject, probe);
  trial_run_layouts(probe, subject, (check_trial){5, 37}, LAYOUT_ONE_ROW);
  trial_run(probe, subject, (check_trial){1, 4099});
  trial_run(probe, subject, (check_trial){700, 1});
}

/* Each type is copied as it is, loaded into its value type, and stored from that. */
static check_subject *conversions(check_probe *probe, pdrt_ir_level level) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (pdrt_type stored = 0; stored < PDRT_TYPE_COUNT; stored++) {
    writer_value loaded = subject_input(subject, stored, level, sample_any);
    subject_output(subject, loaded);
    writer_store(writer, subject_add_operand(subject, stored, NULL), level, loaded);
    writer_value wide = subject_input(subject, pdrt_ir_value_type(stored), level, sample_any);
    writer_store(writer, subject_add_operand(subject, stored, NULL), level, wide);
    subject_output(subject, subject_input(subject, stored, PDRT_IR_PER_LAUNCH, sample_any));
  }
  subject_compile(subject, probe);
  return subject;
}

static void elements_load_and_store(check_probe *probe) {
  check_subject *subject = conversions(probe, PDRT_IR_PER_ELEMENT);
  trial_run_layouts(probe, subject, (check_trial){3, 147}, LAYOUT_COUNT);
  trial_run_layouts(probe, subject, (check_trial){37, 3}, LAYOUT_COUNT);
  trial_run_layouts(probe, subject, (check_trial){4, 64}, LAYOUT_PADDED);
}

static void rows_load_and_store(check_probe *probe) {
  check_subject *subject = conversions(probe, PDRT_IR_PER_ROW);
  trial_run_layouts(probe, subject, (check_trial){67, 5}, LAYOUT_COUNT);
  trial_run(probe, subject, (check_trial){131, 1});
}

/* The f32 halfway between each bf16 and the next. Among them are ties of f16's subnormals. */
static uint64_t sample_bf16_tie(const sample_place *place) {
  return sample_position(place) << 16 | 0x8000;
}

/* Likewise between normal f16s, with exponents that pass both ends of their range. */
static uint64_t sample_f16_tie(const sample_place *place) {
  uint64_t number = sample_position(place);
  return (number & 1) << 31 | (((uint64_t)112 << 10) + (number >> 1)) << 13 | 0x1000;
}

static void every_narrow_value_converts(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  const struct {
    pdrt_type stored;
    sampler ties;
  } formats[] = {{PDRT_F16, sample_f16_tie}, {PDRT_BF16, sample_bf16_tie}};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    pdrt_type stored = formats[i].stored;
    subject_output(subject, subject_input(subject, stored, PDRT_IR_PER_ELEMENT, sample_position));
    writer_value tie = subject_input(subject, PDRT_F32, PDRT_IR_PER_ELEMENT, formats[i].ties);
    writer_store(&subject->writer, subject_add_operand(subject, stored, NULL), PDRT_IR_PER_ELEMENT,
                 tie);
  }
  subject_compile(subject, probe);
  trial_run(probe, subject, (check_trial){1, 65536});
}

/* Two operands swap contents: one is written through its own slot and one through another. */
static void add_swap(check_subject *subject, pdrt_type stored, pdrt_ir_level level) {
  kernel_writer *writer = &subject->writer;
  uint16_t first = subject_add_operand(subject, stored, sample_any);
  uint16_t second = subject_add_operand(subject, stored, sample_any);
  writer_value a = writer_load(writer, first, level);
  writer_value b = writer_load(writer, second, level);
  writer_store(writer, first, level, b);
  writer_store(writer, subject_add_alias(subject, stored, second), level, a);
  /* Every position needs the old value, whichever of them stores the new one. */
  writer_store(writer, subject_add_operand(subject, stored, NULL), PDRT_IR_PER_ELEMENT, a);
}

static void stores_overwrite_inputs(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  add_swap(subject, PDRT_F32, PDRT_IR_PER_ELEMENT);
  add_swap(subject, PDRT_U8, PDRT_IR_PER_ELEMENT);
  add_swap(subject, PDRT_I64, PDRT_IR_PER_ROW);
  uint16_t integers = subject_add_operand(subject, PDRT_I64, sample_any);
  writer_value loaded = writer_load(&subject->writer, integers, PDRT_IR_PER_ELEMENT);
  writer_store(&subject->writer, subject_add_alias(subject, PDRT_F64, integers),
               PDRT_IR_PER_ELEMENT, writer_cast(&subject->writer, PDRT_F64, loaded));
  subject_compile(subject, probe);
  trial_run_layouts(probe, subject, (check_trial){5, 141}, LAYOUT_ONE_ROW);
  trial_run(probe, subject, (check_trial){2, 20011, .threads = 3});
}

static void random_words_follow_philox(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  writer_value key = writer_scalar(writer, PDRT_I64);
  writer_value counter = writer_scalar(writer, PDRT_I64);
  subject_output(subject, writer_random(writer, PDRT_I32, key, counter));
  subject_output(subject, writer_random(writer, PDRT_I64, key, counter));
  subject_compile(subject, probe);

  /* The counter carries into its upper word, and wraps. */
  const uint64_t counters[] = {0, UINT32_MAX - 5, UINT64_MAX - 5, random_next(&probe->random)};
  for (size_t i = 0; i < COUNT_OF(counters); i++) {
    const uint64_t scalars[] = {i ? random_next(&probe->random) : 0, counters[i]};
    trial_run(probe, subject, (check_trial){1, 4099, .scalars = scalars});
    trial_run(probe, subject, (check_trial){67, 1, .scalars = scalars});
    trial_run_layouts(probe, subject, (check_trial){5, 131, .scalars = scalars}, LAYOUT_ONE_ROW);
  }
}

const check_rule source_rules[] = {
    {"source.values", "Constants, scalars and positions have their values",
     constants_scalars_and_positions, NEEDS_KERNELS},
    {"source.random", "Random bits are Philox4x32-10's words, by position",
     random_words_follow_philox, NEEDS_KERNELS},
    {"storage.elements", "Every type loads and stores per element, at any strides",
     elements_load_and_store, NEEDS_KERNELS},
    {"storage.rows", "Every type loads and stores per row, at any strides", rows_load_and_store,
     NEEDS_KERNELS},
    {"storage.halves", "Every f16 and bf16 loads exactly, and ties are stored to even",
     every_narrow_value_converts, NEEDS_KERNELS},
    {"storage.in_place", "Loads see memory as it was, though a store hits the same bytes",
     stores_overwrite_inputs, NEEDS_KERNELS},
    {NULL},
};

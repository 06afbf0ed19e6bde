#include "rule.h"
#include "trial.h"

/* Enough rows or columns for every kind of line that the samplers of terms make. */
#define LINES 11
#define LANES ((uint64_t)PDRT_IR_SUM_LANES)
#define CHUNK ((uint64_t)PDRT_IR_SUM_CHUNK)

static const pdrt_type numbers[] = {PDRT_F32, PDRT_F64, PDRT_I32, PDRT_I64};

/* Around each change of rule in the order of sums. */
static const uint64_t short_lengths[] = {1,         2,         3,   LANES - 1, LANES,
                                         LANES + 1, 2 * LANES, 131, 1000};
static const uint64_t long_lengths[] = {CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK + 5};
/* The sums of the chunks go to lanes themselves. */
#define LONGEST (LANES * CHUNK + 3)

static void run_on_rows(check_probe *probe, check_subject *subject) {
  subject_compile(subject, probe);
  for (size_t i = 0; i < COUNT_OF(short_lengths); i++) {
    trial_run(probe, subject, (check_trial){LINES, short_lengths[i]});
  }
  for (size_t i = 0; i < COUNT_OF(long_lengths); i++) {
    trial_run(probe, subject, (check_trial){5, long_lengths[i]});
  }
  trial_run_layouts(probe, subject, (check_trial){LINES, 70}, LAYOUT_COUNT);
  trial_run(probe, subject, (check_trial){301, 10});
}

static void rows_are_reduced(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    writer_value terms = subject_input(subject, numbers[i], PDRT_IR_PER_ELEMENT, sample_row_terms);
    for (pdrt_ir_opcode opcode = PDRT_IR_ROW_SUM; opcode <= PDRT_IR_ROW_MAX; opcode++) {
      subject_output(subject, writer_unary(&subject->writer, opcode, terms));
    }
  }
  run_on_rows(probe, subject);
}

/* A row has its maximum, which may be NaN, and seldom a zero. */
static void values_are_found(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    writer_value terms = subject_input(subject, numbers[i], PDRT_IR_PER_ELEMENT, sample_row_terms);
    writer_value top = writer_unary(writer, PDRT_IR_ROW_MAX, terms);
    writer_value zero = writer_constant(writer, numbers[i], 0);
    subject_output(subject, writer_binary(writer, PDRT_IR_ROW_FIND, terms, top));
    subject_output(subject, writer_binary(writer, PDRT_IR_ROW_FIND, terms, zero));
  }
  run_on_rows(probe, subject);
}

static void sums_of_chunks_recurse(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  writer_value terms = subject_input(subject, PDRT_F32, PDRT_IR_PER_ELEMENT, sample_row_terms);
  subject_output(subject, writer_unary(&subject->writer, PDRT_IR_ROW_SUM, terms));
  subject_compile(subject, probe);
  trial_run(probe, subject, (check_trial){1, LANES * CHUNK});
  trial_run(probe, subject, (check_trial){3, LONGEST, .threads = 3});
}

static void chunk_of_row_uses_lanes(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (size_t i = 0; pdrt_type_is_float(numbers[i]); i++) {
    writer_value terms = subject_input(subject, numbers[i], PDRT_IR_PER_ELEMENT, sample_row_terms);
    writer_value sum = writer_unary(writer, PDRT_IR_ROW_SUM, terms);
    writer->instructions[sum].flags = PDRT_IR_CHUNK;
    subject_output(subject, sum);
  }
  subject_compile(subject, probe);
  for (size_t i = 0; i < COUNT_OF(short_lengths); i++) {
    trial_run(probe, subject, (check_trial){LINES, short_lengths[i]});
  }
  trial_run(probe, subject, (check_trial){3, CHUNK});
}

/* A softmax in place, the position of each row's maximum, and a sum of values per row. */
static void row_results_feed_later_work(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  uint16_t slot = subject_add_operand(subject, PDRT_F32, sample_moderate);
  writer_value x = writer_load(writer, slot, PDRT_IR_PER_ELEMENT);
  writer_value top = writer_unary(writer, PDRT_IR_ROW_MAX, x);
  writer_value weight =
      writer_unary(writer, PDRT_IR_EXP, writer_binary(writer, PDRT_IR_SUBTRACT, x, top));
  writer_value total = writer_cast(writer, PDRT_F32, writer_unary(writer, PDRT_IR_ROW_SUM, weight));
  writer_store(writer, slot, PDRT_IR_PER_ELEMENT,
               writer_binary(writer, PDRT_IR_DIVIDE, weight, total));

  writer_value is_top = writer_binary(writer, PDRT_IR_EQUAL, x, top);
  writer_value column = writer_column(writer, PDRT_I64);
  writer_value position = writer_apply(writer, PDRT_IR_SELECT, is_top, column,
                                       writer_constant(writer, PDRT_I64, INT64_MAX));
  subject_output(subject, writer_unary(writer, PDRT_IR_ROW_MIN, position));
  writer_value per_row = subject_input(subject, PDRT_F64, PDRT_IR_PER_ROW, sample_moderate);
  subject_output(subject, writer_unary(writer, PDRT_IR_ROW_SUM, per_row));
  subject_compile(subject, probe);

  trial_run_layouts(probe, subject, (check_trial){5, 77}, LAYOUT_COUNT);
  trial_run(probe, subject, (check_trial){67, 10});
  trial_run(probe, subject, (check_trial){9, 1});
  trial_run(probe, subject, (check_trial){3, 2 * CHUNK + 5, .threads = 3});
}

static void add_segment_sink(check_subject *subject, pdrt_ir_opcode opcode, pdrt_type stored,
                             writer_value terms, uint32_t flags) {
  writer_segment(&subject->writer, opcode, subject_add_operand(subject, stored, NULL), terms,
                 flags);
}

static check_subject *all_segment_sinks(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    pdrt_type type = numbers[i];
    bool is_float = pdrt_type_is_float(type);
    writer_value terms = subject_input(subject, type, PDRT_IR_PER_ELEMENT, sample_column_terms);
    add_segment_sink(subject, PDRT_IR_SEGMENT_SUM, is_float ? PDRT_F64 : PDRT_I64, terms, 0);
    if (is_float) add_segment_sink(subject, PDRT_IR_SEGMENT_SUM, PDRT_F32, terms, 0);
    add_segment_sink(subject, PDRT_IR_SEGMENT_MIN, type, terms, 0);
    add_segment_sink(subject, PDRT_IR_SEGMENT_MAX, type, terms, 0);
  }
  /* Positions count from the start of the grid, not of the segment. */
  kernel_writer *writer = &subject->writer;
  writer_value row = writer_row(writer, PDRT_I32);
  add_segment_sink(subject, PDRT_IR_SEGMENT_MAX, PDRT_I32, row, 0);
  add_segment_sink(subject, PDRT_IR_SEGMENT_SUM, PDRT_I64,
                   writer_binary(writer, PDRT_IR_XOR, row, writer_column(writer, PDRT_I32)), 0);
  subject_compile(subject, probe);
  return subject;
}

static void equal_segments_are_reduced(check_probe *probe) {
  check_subject *subject = all_segment_sinks(probe);
  for (size_t i = 0; i < COUNT_OF(short_lengths); i++) {
    uint64_t length = short_lengths[i];
    trial_run(probe, subject,
              (check_trial){length + length / 2 + 1, LINES, .segment_rows = length});
  }
  trial_run(probe, subject, (check_trial){CHUNK + 1, 3, .segment_rows = CHUNK});
  trial_run(probe, subject, (check_trial){2 * CHUNK + 2, 3, .segment_rows = CHUNK + 1});
  trial_run(probe, subject, (check_trial){40, 141, .segment_rows = 40});
  trial_run(probe, subject, (check_trial){100, 1, .segment_rows = 7});
  trial_run_layouts(probe, subject, (check_trial){45, LINES, .segment_rows = 35}, LAYOUT_COUNT);
}

static void ragged_segments_are_reduced(check_probe *probe) {
  /* Empty at both ends and in the middle, with rows before and after that belong to none. */
  static const int64_t offsets[] = {2, 2, 3, 35, 68, 68, 68, 71, 150, 150};
  static const int64_t long_offsets[] = {0, 5, CHUNK + 5, 2 * CHUNK + 6};
  check_subject *subject = all_segment_sinks(probe);
  check_trial trial = {153, LINES, .segment_count = COUNT_OF(offsets) - 1,
                       .segment_offsets = offsets};
  trial_run_layouts(probe, subject, trial, LAYOUT_ONE_ROW);
  trial.columns = 70;
  trial_run(probe, subject, trial);
  trial_run(probe, subject,
            (check_trial){2 * CHUNK + 6, 2, .segment_count = COUNT_OF(long_offsets) - 1,
                          .segment_offsets = long_offsets, .threads = 3});
}

static check_subject *one_segment_sum(check_probe *probe, uint32_t flags) {
  check_subject *subject = subject_make(probe);
  writer_value terms = subject_input(subject, PDRT_F32, PDRT_IR_PER_ELEMENT, sample_column_terms);
  add_segment_sink(subject, PDRT_IR_SEGMENT_SUM, PDRT_F64, terms, flags);
  subject_compile(subject, probe);
  return subject;
}

static void long_segments_recurse(check_probe *probe) {
  trial_run(probe, one_segment_sum(probe, 0),
            (check_trial){LONGEST, 3, .segment_rows = LONGEST, .threads = 3});
}

static void chunk_of_segment_uses_lanes(check_probe *probe) {
  check_subject *subject = one_segment_sum(probe, PDRT_IR_CHUNK);
  trial_run(probe, subject, (check_trial){3 * LANES + 5, LINES, .segment_rows = LANES});
  trial_run(probe, subject, (check_trial){CHUNK + 20, LINES, .segment_rows = CHUNK});
}

const check_rule reduction_rules[] = {
    {"row.reduce", "Rows have their sum, in the fixed order, and their minimum and maximum",
     rows_are_reduced, NEEDS_KERNELS},
    {"row.find", "A search gives the first column that has the value", values_are_found,
     NEEDS_KERNELS},
    {"row.long_sum", "The sums of a row's chunks are summed by the same rules",
     sums_of_chunks_recurse, NEEDS_KERNELS},
    {"row.chunk_flag", "A row marked as a chunk goes to lanes however short it is",
     chunk_of_row_uses_lanes, NEEDS_KERNELS},
    {"row.later_use", "Later instructions use a row's result, also in place",
     row_results_feed_later_work, NEEDS_KERNELS},
    {"segment.equal", "Segments of one length have their sum, minimum and maximum",
     equal_segments_are_reduced, NEEDS_KERNELS},
    {"segment.ragged", "Segments given by offsets are reduced, and empty ones give 0",
     ragged_segments_are_reduced, NEEDS_KERNELS},
    {"segment.long_sum", "The sums of a segment's chunks are summed by the same rules",
     long_segments_recurse, NEEDS_KERNELS},
    {"segment.chunk_flag", "A segment marked as a chunk goes to lanes however short it is",
     chunk_of_segment_uses_lanes, NEEDS_KERNELS},
    {NULL},
};

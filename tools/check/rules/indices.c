/* Indexed loads and stores, counts, and the fault word. Indices per row and per element have a
 * kernel each, since the lower position of one would hide a wrong one of the other. */
#include "rule.h"
#include "trial.h"

static writer_value add_index(check_subject *subject, pdrt_type stored, pdrt_ir_level level,
                              sampler contents) {
  /* This puts both widths of index on elements of every width. */
  bool narrow = stored == PDRT_F32 || stored == PDRT_F16 || stored == PDRT_I64 || stored == PDRT_U8;
  return subject_input(subject, narrow ? PDRT_I32 : PDRT_I64, level, contents);
}

static void run_indexed(check_probe *probe, check_subject *subject, check_layout layouts) {
  subject_compile(subject, probe);
  trial_run_layouts(probe, subject, (check_trial){7, 37, .height = 9}, layouts);
  trial_run(probe, subject, (check_trial){301, 1, .height = 310});
  trial_run(probe, subject, (check_trial){1, 1, .height = 1});

  /* From every index bad to so few that the first is far into the grid. */
  static const unsigned rarities[] = {1, 5, 300, 300, 1000, 20000};
  for (size_t i = 0; i < COUNT_OF(rarities); i++) {
    trial_run(probe, subject, (check_trial){40, 35, .height = 50, .bad_indices = rarities[i]});
  }
  trial_run(probe, subject, (check_trial){3, 5, .height = 0});
  check_trial spoiled = {40, 5, .height = 50, .bad_indices = 100};
  for (spoiled.earlier_fault = 1; spoiled.earlier_fault < 1000; spoiled.earlier_fault *= 10) {
    trial_run(probe, subject, spoiled);
  }
  spoiled.without_fault_word = true;
  trial_run(probe, subject, spoiled);
}

static void gather(check_probe *probe, pdrt_ir_level level) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (pdrt_type stored = 0; stored < PDRT_TYPE_COUNT; stored++) {
    writer_value index = add_index(subject, stored, level, sample_index);
    uint16_t table = subject_add_operand(subject, stored, sample_any);
    for (pdrt_ir_level loaded = level; loaded <= PDRT_IR_PER_ELEMENT; loaded++) {
      subject_output(subject, writer_load_at(writer, table, loaded, index));
    }
  }
  run_indexed(probe, subject, LAYOUT_COUNT);
}

static void scatter(check_probe *probe, pdrt_ir_level level) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (pdrt_type stored = 0; stored < PDRT_TYPE_COUNT; stored++) {
    writer_value index = add_index(subject, stored, level, sample_distinct_index);
    writer_value value = subject_input(subject, stored, PDRT_IR_PER_ELEMENT, sample_any);
    writer_store_at(writer, subject_add_operand(subject, stored, NULL), value, index);
  }
  run_indexed(probe, subject, LAYOUT_ONE_ROW);
}

static void gather_elements(check_probe *probe) {
  gather(probe, PDRT_IR_PER_ELEMENT);
}

static void gather_rows(check_probe *probe) {
  gather(probe, PDRT_IR_PER_ROW);
}

static void scatter_elements(check_probe *probe) {
  scatter(probe, PDRT_IR_PER_ELEMENT);
}

static void scatter_rows(check_probe *probe) {
  scatter(probe, PDRT_IR_PER_ROW);
}

static void positions_are_counted(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  for (pdrt_type type = PDRT_I32; type <= PDRT_I64; type++) {
    writer_value index = subject_input(subject, type, PDRT_IR_PER_ELEMENT, sample_index);
    writer_count(&subject->writer, subject_add_operand(subject, PDRT_I64, sample_any), index);
  }
  run_indexed(probe, subject, LAYOUT_COUNT);
  /* Many positions contend for few counts, and then few for many. */
  trial_run(probe, subject, (check_trial){1, 100003, .height = 3, .threads = 3});
  trial_run(probe, subject,
            (check_trial){3, 5003, .height = 20011, .bad_indices = 4000, .threads = 3});
}

const check_rule index_rules[] = {
    {"index.load_elements", "Loads by an index per element; a bad one gives 0 and its position",
     gather_elements, NEEDS_KERNELS},
    {"index.load_rows", "Loads by an index per row; a bad one gives 0 and its row", gather_rows,
     NEEDS_KERNELS},
    {"index.store_elements", "Stores by an index per element; a bad one only gives its position",
     scatter_elements, NEEDS_KERNELS},
    {"index.store_rows", "Stores by an index per row; a bad one only gives its row", scatter_rows,
     NEEDS_KERNELS},
    {"index.count", "Counts are added to what was there, and none is lost", positions_are_counted,
     NEEDS_KERNELS},
    {NULL},
};

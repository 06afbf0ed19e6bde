/* Kernels as a whole: their place in a stream, their sizes and their limits. */
#include "counter.h"
#include "relay.h"
#include "rule.h"
#include "trial.h"

static void launches_keep_order(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  check_counter counter = counter_make(probe, stream, counter_compile(probe));
  delay_stream(probe, stream);
  uint64_t total = 0;
  for (int i = 0; i < 50; i++) {
    uint64_t step = random_next(&probe->random);
    expect_status("kernel_launch", counter_add(probe, stream, &counter, step), PDRT_OK);
    total += step;
  }
  pdrt_backend_event *event = probe_event(probe, 0);
  pdrt_backend_stream *reader = probe_stream(probe, 0);
  MUST(probe, event_record, event, stream);
  MUST(probe, stream_wait_event, reader, event);
  counter_expect(probe, reader, &counter, total, "launches whose arguments were then overwritten");
}

static void newer_opcode_is_unsupported(check_probe *probe) {
  pdrt_ir_kernel code = counter_code(probe);
  pdrt_ir_instruction *instructions = (pdrt_ir_instruction *)code.instructions;
  instructions[code.instruction_count - 2].opcode = UINT16_MAX;
  pdrt_backend_kernel *kernel = NULL;
  expect_status("kernel_compile of an opcode from a later version",
                CALL(probe, kernel_compile, &code, &kernel), PDRT_UNSUPPORTED);
}

/* x * scale + y, as most launches look. */
static check_subject *scaled_sum(check_probe *probe) {
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  writer_value x = subject_input(subject, PDRT_F32, PDRT_IR_PER_ELEMENT, sample_moderate);
  writer_value y = subject_input(subject, PDRT_F32, PDRT_IR_PER_ELEMENT, sample_moderate);
  writer_value scale = subject_input(subject, PDRT_F32, PDRT_IR_PER_LAUNCH, sample_moderate);
  subject_output(subject, writer_apply(writer, PDRT_IR_FMA, x, scale, y));
  subject_compile(subject, probe);
  return subject;
}

static void every_size_is_covered(check_probe *probe) {
  static const uint64_t grids[][2] = {{1, 1},   {1, 2},   {1, 7},    {1, 16},   {1, 63}, {1, 128},
                                      {1, 129}, {1, 257}, {1, 1025}, {1027, 1}, {70, 3}, {9, 260}};
  check_subject *subject = scaled_sum(probe);
  for (size_t i = 0; i < COUNT_OF(grids); i++) {
    trial_run_layouts(probe, subject, (check_trial){grids[i][0], grids[i][1]}, LAYOUT_COUNT);
  }
  /* More rows than the second dimension of a GPU's grid holds. */
  trial_run(probe, subject, (check_trial){65537, 2, LAYOUT_PADDED});
  trial_run(probe, subject, (check_trial){1, 200003});
}

static void thread_count_does_not_matter(check_probe *probe) {
  check_subject *subject = scaled_sum(probe);
  trial_run(probe, subject, (check_trial){1, 150001, .threads = 7});
  trial_run(probe, subject, (check_trial){5, 30001, LAYOUT_PADDED, .threads = 3});
}

/* Each value takes one from far back, so that many are alive at once. */
static void largest_kernel_runs(check_probe *probe) {
  static const pdrt_ir_opcode opcodes[] = {PDRT_IR_ADD, PDRT_IR_XOR, PDRT_IR_SUBTRACT};
  enum { ENDS = PDRT_IR_MAX_OPERANDS / 2, WIDTH = PDRT_IR_MAX_SCALARS + ENDS };
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  for (int i = 0; i < WIDTH; i++) {
    if (i % (WIDTH / ENDS) == 0) {
      subject_input(subject, PDRT_I32, PDRT_IR_PER_ELEMENT, sample_any);
    } else {
      writer_scalar(writer, PDRT_I32);
    }
  }
  for (int next = WIDTH; next < PDRT_IR_MAX_INSTRUCTIONS - ENDS; next++) {
    writer_binary(writer, opcodes[next % COUNT_OF(opcodes)], next - 1, next - WIDTH);
  }
  writer_value last = writer->value_count - 1;
  for (int i = 0; i < ENDS; i++) subject_output(subject, last - 3 * i);
  subject_compile(subject, probe);
  trial_run(probe, subject, (check_trial){2, 131});
}

/* Two rows 2^32 bytes apart, with nothing mapped between them. */
static void offsets_have_64_bits(check_probe *probe) {
  const size_t apart = (size_t)1 << 32;
  size_t page = probe->info.page_bytes;
  check_subject *subject = subject_make(probe);
  kernel_writer *writer = &subject->writer;
  uint16_t slot = writer_operand(writer, PDRT_U8);
  writer_value before = writer_load(writer, slot, PDRT_IR_PER_ELEMENT);
  writer_store(writer, slot, PDRT_IR_PER_ELEMENT, writer_unary(writer, PDRT_IR_NOT, before));
  subject_compile(subject, probe);

  void *range = NULL;
  if (CALL(probe, range_reserve, apart + page, &range) != PDRT_OK) skip_unsupported();
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  uint8_t *rows[] = {range, (uint8_t *)range + apart};
  for (uint8_t row = 0; row < 2; row++) {
    MUST(probe, range_map, rows[row], page);
    probe_upload(probe, stream, rows[row], &row, 1);
  }
  pdrt_ir_operand operand = {range, (int64_t)apart, 1};
  pdrt_ir_launch launch = {sizeof launch, 2, 1, &operand};
  MUST(probe, kernel_launch, stream, subject->compiled, &launch);
  for (int row = 0; row < 2; row++) {
    uint8_t found = 0;
    probe_download(probe, stream, &found, rows[row], 1);
    REQUIRE(found == UINT8_MAX - row, "with a row stride of 2^32, row %d holds %d, not %d", row,
            found, UINT8_MAX - row);
    CALL(probe, range_unmap, rows[row], page);
  }
  CALL(probe, range_release, range, apart + page);
}

const check_rule kernel_rules[] = {
    {"kernel.order", "Launches run in stream order, with the arguments that they were given",
     launches_keep_order, NEEDS_KERNELS},
    {"kernel.newer_opcode", "An unknown opcode is PDRT_UNSUPPORTED", newer_opcode_is_unsupported,
     NEEDS_KERNELS},
    {"kernel.sizes", "A launch of any size writes each element, and nothing else",
     every_size_is_covered, NEEDS_KERNELS},
    {"kernel.threads", "The number of threads changes no result", thread_count_does_not_matter,
     NEEDS_KERNELS | NEEDS_HOST_THREADS},
    {"kernel.limits", "A kernel may have the most instructions, operands and scalars",
     largest_kernel_runs, NEEDS_KERNELS},
    {"kernel.far_rows", "Addresses are computed in 64 bits", offsets_have_64_bits,
     NEEDS_KERNELS | NEEDS_RANGES},
    {NULL},
};

#include "subject.h"

#include <string.h>

check_subject *subject_make(check_probe *probe) {
  return probe_allocate(probe, PDRT_MEMORY_HOST, sizeof(check_subject));
}

uint16_t subject_add_operand(check_subject *subject, pdrt_type stored, sampler contents) {
  uint16_t slot = writer_operand(&subject->writer, stored);
  subject->operands[slot].contents = contents;
  return slot;
}

uint16_t subject_add_alias(check_subject *subject, pdrt_type stored, uint16_t original) {
  uint16_t slot = writer_operand(&subject->writer, stored);
  subject->operands[slot] = (subject_operand){.is_alias = true, .original = original};
  return slot;
}

writer_value subject_input(check_subject *subject, pdrt_type stored, pdrt_ir_level level,
                           sampler contents) {
  return writer_load(&subject->writer, subject_add_operand(subject, stored, contents), level);
}

void subject_output(check_subject *subject, writer_value value) {
  const pdrt_ir_instruction *source = &subject->writer.instructions[value];
  pdrt_ir_level level = source->level == PDRT_IR_PER_LAUNCH ? PDRT_IR_PER_ROW : source->level;
  writer_store(&subject->writer, subject_add_operand(subject, source->type, NULL), level, value);
}

/* The backend gets a copy that is wiped afterwards, since the code is only lent to it. */
bool subject_try_compile(check_subject *subject, check_probe *probe) {
  kernel_writer *lent = probe_allocate(probe, PDRT_MEMORY_HOST, sizeof *lent);
  *lent = subject->writer;
  pdrt_ir_kernel code = writer_kernel(lent);
  REQUIRE(pdrt_ir_verify(&code) == PDRT_OK, "the check's own kernel is invalid: %s",
          pdrt_last_error());
  subject->compiled = probe_compile(probe, &code);
  memset(lent, 0, sizeof *lent);
  explicit_bzero(&code, sizeof code);
  return subject->compiled != NULL;
}

void subject_compile(check_subject *subject, check_probe *probe) {
  if (!subject_try_compile(subject, probe)) skip_unsupported();
}

/* A kernel under test: its code, what its operands hold, and the backend's compiled form. */
#ifndef PDRT_CHECK_SUBJECT_H
#define PDRT_CHECK_SUBJECT_H

#include "probe.h"
#include "reference/writer.h"
#include "samples.h"

typedef struct subject_operand {
  sampler contents; /* NULL leaves guard bytes */
  bool is_alias;    /* for the very elements of operand `original` */
  uint16_t original;
} subject_operand;

typedef struct check_subject {
  kernel_writer writer;
  subject_operand operands[PDRT_IR_MAX_OPERANDS];
  pdrt_backend_kernel *compiled;
} check_subject;

/* It lasts as long as the probe's other possessions. */
check_subject *subject_make(check_probe *probe);

uint16_t subject_add_operand(check_subject *subject, pdrt_type stored, sampler contents);
/* `stored` has the size of the original's type. */
uint16_t subject_add_alias(check_subject *subject, pdrt_type stored, uint16_t original);

/* Loads from a new operand. */
writer_value subject_input(check_subject *subject, pdrt_type stored, pdrt_ir_level level,
                           sampler contents);
/* Stores in a new operand of the value's type, per element or else per row. */
void subject_output(check_subject *subject, writer_value value);

/* Returns false, with the backend's message set, for a kernel that it does not support. */
bool subject_try_compile(check_subject *subject, check_probe *probe);
/* Skips the rule instead. */
void subject_compile(check_subject *subject, check_probe *probe);

#endif

/* What the profiler calls a step. */
#ifndef PDRT_PROGRAM_LABEL_H
#define PDRT_PROGRAM_LABEL_H

#include "program/instance.h"

/* Fills in `label`, and returns it. */
const pdrt_step_label *pdrt_step_label_write(const pdrt_program *program,
                                             const pdrt_instance *instance, size_t index,
                                             pdrt_step_label *label);

#endif

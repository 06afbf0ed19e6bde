/* What a program would need, without running it. */
#ifndef PDRT_PROGRAM_REPORT_H
#define PDRT_PROGRAM_REPORT_H

#include "program/arguments.h"

/* As pdrt_program_measure. It looks only at the arguments' types, shapes and LoDs. */
pdrt_status pdrt_measure(pdrt_program *program, const pdrt_arguments *arguments,
                         pdrt_program_memory *out_memory);

#endif

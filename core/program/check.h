/* What depends on more than types and shapes, but must fail a run before it starts. */
#ifndef PDRT_PROGRAM_CHECK_H
#define PDRT_PROGRAM_CHECK_H

#include "program/instance.h"

/* Checks each step's scalars, outputs and body. The arguments' vectors need have no storage. */
pdrt_status pdrt_check_run(const pdrt_program *program, const pdrt_arguments *arguments,
                           const pdrt_instance *instance);

#endif

/* The executor. */
#ifndef PDRT_PROGRAM_RUN_H
#define PDRT_PROGRAM_RUN_H

#include "program/arguments.h"

/* Queues one run. `scope` receives what is fetched, and may be NULL if nothing is. */
pdrt_status pdrt_run(pdrt_program *program, const pdrt_arguments *arguments, pdrt_scope *scope,
                     pdrt_stream *stream);

#endif

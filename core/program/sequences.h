/* The steps that follow the LoD of one of the scope's vectors. */
#ifndef PDRT_PROGRAM_SEQUENCES_H
#define PDRT_PROGRAM_SEQUENCES_H

#include "program/instance.h"

/* A pooling's links. */
enum { PDRT_POOL_TARGET, PDRT_POOL_SOURCE, PDRT_POOL_SEQUENCES };

/* Checks that the step's vector of sequences has its level, and as many rows as the variables that
 * it cuts. Gives the number of sequences. */
pdrt_status pdrt_sequences_check(const pdrt_program *program, const pdrt_arguments *arguments,
                                 const pdrt_instance *instance, const pdrt_step *step,
                                 size_t *out_count);

/* Compiles and plans the body of a step for its longest sequence, which makes a plan for all of
 * them. Gives the memory that the body then needs in its own mode. */
pdrt_status pdrt_body_prepare(const pdrt_arguments *arguments, const pdrt_instance *instance,
                              const pdrt_step *step, size_t *out_bytes);

/* Prepares the body, and checks it for each length of sequence. */
pdrt_status pdrt_body_check(const pdrt_arguments *arguments, const pdrt_instance *instance,
                            const pdrt_step *step);

/* Runs the body of a step on each sequence that is not empty. `spans` are by link. */
pdrt_status pdrt_body_run(const pdrt_arguments *arguments, const pdrt_instance *instance,
                          const pdrt_step *step, const pdrt_span *spans, pdrt_stream *stream);

#endif

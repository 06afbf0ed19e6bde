/* Runs a lowering on the reference evaluator, in memory of exactly the sizes that it asks for. */
#ifndef PDRT_TESTS_FUZZ_EXPR_RUN_H
#define PDRT_TESTS_FUZZ_EXPR_RUN_H

#include "ir/lowering.h"

typedef struct expr_run {
  pdrt_form forms[PDRT_MAX_PARAMETERS];
  pdrt_scalar scalars[PDRT_MAX_PARAMETERS];
  pdrt_lowering lowering;
  char *memory[PDRT_MAX_PARAMETERS];
} expr_run;

/* Every kernel verifies, and reaches only memory that its slots have. */
void expr_run_check(const expr_run *run);

/* How many instructions running it would evaluate, roughly. */
double expr_run_cost(const expr_run *run);

/* Inputs get values that follow from their parameter and position, and all other memory gets
 * `poison`. Fails only as the scalar code does. */
pdrt_status expr_run_execute(expr_run *run, int poison);

/* The two runs left the same values in every output. */
void expr_run_compare(const expr_run *first, const expr_run *second);

void expr_run_free(expr_run *run);

#endif

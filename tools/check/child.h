/* The process that loads the plugin and runs rules. */
#ifndef PDRT_CHECK_CHILD_H
#define PDRT_CHECK_CHILD_H

#include "runner.h"

/* Opens the device, and runs the plan from the board's current rule until one stops. */
_Noreturn void child_main(const check_plan *plan, check_board *board);

#endif

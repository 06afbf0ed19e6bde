/* The planner, which needs no device. */
#ifndef PDRT_PYTHON_PLANNER_H
#define PDRT_PYTHON_PLANNER_H

#include "scratch.h"

extern PyMethodDef py_packing_functions[], py_plan_functions[];

#endif

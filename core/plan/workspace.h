/* Arrays that are freed together, so that a function with many checks for failure once. */
#ifndef PDRT_PLAN_WORKSPACE_H
#define PDRT_PLAN_WORKSPACE_H

#include "base/host_memory.h"

typedef struct pdrt_workspace {
  union pdrt_workspace_block *blocks;
  bool failed; /* an array was refused, and the error message is set */
} pdrt_workspace;

/* Zeroed, or NULL once any request has failed. */
void *pdrt_workspace_array(pdrt_workspace *workspace, size_t count, size_t item_bytes);
void pdrt_workspace_free(pdrt_workspace *workspace);

#define PDRT_WORK_ARRAY(workspace, type, count) \
  ((type *)pdrt_workspace_array(workspace, count, sizeof(type)))

#endif

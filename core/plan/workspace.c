#include "plan/workspace.h"

typedef union pdrt_workspace_block {
  union pdrt_workspace_block *next;
  max_align_t alignment;
} block;

void *pdrt_workspace_array(pdrt_workspace *workspace, size_t count, size_t item_bytes) {
  if (workspace->failed) return NULL;
  bool too_large = count > PTRDIFF_MAX / item_bytes;
  block *added = pdrt_host_allocate(too_large ? SIZE_MAX : sizeof(block) + count * item_bytes);
  if (!added) {
    workspace->failed = true;
    return NULL;
  }
  added->next = workspace->blocks;
  workspace->blocks = added;
  return added + 1;
}

void pdrt_workspace_free(pdrt_workspace *workspace) {
  while (workspace->blocks) {
    block *freed = workspace->blocks;
    workspace->blocks = freed->next;
    pdrt_host_free(freed);
  }
}

/* The services that the checks lend to a plugin: the runtime's own, with a watch on errors and on
 * bookkeeping memory. */
#ifndef PDRT_CHECK_LENT_HOST_H
#define PDRT_CHECK_LENT_HOST_H

#include <pdrt/backend.h>

typedef struct lent_host {
  pdrt_backend_host services;
  const pdrt_backend_host *runtime;
} lent_host;

lent_host lent_host_make(const pdrt_backend_host *runtime);

/* Whether the plugin has set an error message on this thread since this was last asked. */
bool lent_host_take_message(void);

/* Makes this thread's nth allocation from now fail, counting from 1. With 0, none does. Returns
 * whether the allocation chosen by the previous call was reached. */
bool lent_host_refuse_allocation(size_t nth);

/* Allocations less frees, in the whole process. */
long lent_host_outstanding(void);

#endif

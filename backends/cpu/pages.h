/* Memory from the operating system. Failures return NULL or false and set no message. */
#ifndef PDRT_CPU_PAGES_H
#define PDRT_CPU_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#define PDRT_CPU_HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Zeroed and aligned to a page; from the size of a huge page on, backed by those where possible. */
void *pdrt_cpu_pages_allocate(size_t bytes);

/* Frees an allocation or a reservation. */
void pdrt_cpu_pages_free(void *address, size_t bytes);

/* Addresses that fault until they are committed, aligned to a huge page. */
void *pdrt_cpu_pages_reserve(size_t bytes);
bool pdrt_cpu_pages_commit(void *address, size_t bytes);
void pdrt_cpu_pages_decommit(void *address, size_t bytes);

#endif

/* The entries of a backend's table, by their offsets in it. */
#ifndef PDRT_CHECK_ENTRIES_H
#define PDRT_CHECK_ENTRIES_H

#include <pdrt/backend.h>

#define ENTRY(name) offsetof(pdrt_backend, name)

/* NULL for an offset that is no entry. */
const char *entry_name(size_t offset);

#endif

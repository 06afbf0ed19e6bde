/* A plugin that passes every call to a sound one, but for one fault. FAULTY_BASE is the path of the
 * sound plugin, and FAULTY_FAULT the name of the fault. */
#ifndef PDRT_TESTS_TOOLS_CHECK_FAULTY_H
#define PDRT_TESTS_TOOLS_CHECK_FAULTY_H

#include <pdrt/backend.h>

extern const pdrt_backend *sound;

/* What the latest device was opened with. */
extern const pdrt_backend_host *_Atomic faulty_host;

bool has_fault(const char *name);

/* Each replaces some of the table's entries. */
void spoil_streams(pdrt_backend *table);
void spoil_computing(pdrt_backend *table);

#endif

/* A log of lifetimes, on a clock that ticks at each allocation and free. Not thread-safe. */
#ifndef PDRT_MEMORY_RECORDER_H
#define PDRT_MEMORY_RECORDER_H

#include <pdrt/status.h>

typedef struct pdrt_recorder pdrt_recorder;

pdrt_status pdrt_recorder_create(pdrt_recorder **out_recorder);
pdrt_status pdrt_recorder_copy(const pdrt_recorder *recorder, pdrt_recorder **out_copy);

/* Accepts NULL. */
void pdrt_recorder_destroy(pdrt_recorder *recorder);

/* Makes room for one call of pdrt_recorder_begin, which returns the entry to end. */
pdrt_status pdrt_recorder_reserve(pdrt_recorder *recorder);
size_t pdrt_recorder_begin(pdrt_recorder *recorder, size_t bytes);
void pdrt_recorder_end(pdrt_recorder *recorder, size_t entry);

/* Writes the file whole or not at all. Lifetimes that have not ended last to the end of the log. */
pdrt_status pdrt_recorder_write(const pdrt_recorder *recorder, const char *path);

#endif

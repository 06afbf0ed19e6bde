/* The trace sink: a file in the JSON array form of Chrome's trace-event format.
 *
 * Events gather in a buffer of fixed size. Each write replaces the file's closing bracket and ends
 * with a new one, so between writes the file is a whole document, and nothing need run at exit.
 * A forked child's copy of a trace writes nothing.
 *
 * Thread-safe, and no other lock is taken under its own. Times are pdrt_clock_nanoseconds. */
#ifndef PDRT_BASE_TRACE_H
#define PDRT_BASE_TRACE_H

#include "base/error.h"
#include "base/log.h"

typedef struct pdrt_trace pdrt_trace;

/* Longer names are cut. */
enum { PDRT_TRACE_NAME_BYTES = 255 };

/* Replaces the file. If another trace is writing to it, this one goes to the first of `path`.1,
 * `path`.2, ... that does not exist. The log must outlive the trace. */
pdrt_status pdrt_trace_create(const char *path, const pdrt_log *log, pdrt_trace **out_trace);

/* Flushes. Accepts NULL. */
void pdrt_trace_destroy(pdrt_trace *trace);

/* Writes what has gathered. A write that fails ends the trace with the file still whole; the next
 * flush says so in the log, so call it with no lock held. */
void pdrt_trace_flush(pdrt_trace *trace);

/* Viewers show a group as a process, and its rows as threads. Both return a number above 0. */
uint32_t pdrt_trace_add_group(pdrt_trace *trace, const char *name);
uint32_t pdrt_trace_add_row(pdrt_trace *trace, uint32_t group, const char *name);

typedef struct pdrt_trace_slice {
  uint32_t group, row;
  const char *name, *category;
  int64_t start, duration; /* neither is negative */
  uint64_t bytes;
} pdrt_trace_slice;

void pdrt_trace_add_slice(pdrt_trace *trace, const pdrt_trace_slice *slice);

/* Sets a counter of the group from now on. */
void pdrt_trace_count_bytes(pdrt_trace *trace, uint32_t group, const char *name, size_t bytes);

#endif

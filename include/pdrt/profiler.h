/* The profiler: what a stretch of work costs in time and memory, what each operation in it costs,
 * what variables hold, and what a program would cost. docs/profiling.md is its manual. */
#ifndef PDRT_PROFILER_H
#define PDRT_PROFILER_H

#include <pdrt/lod.h>
#include <pdrt/program.h>

PDRT_BEGIN_DECLARATIONS

/* ---- Bytes held ---- */

/* A buffer counts once and whole, however many views share it. Where the host can address a
 * device's memory, as on the CPU, that memory still counts as the device's. */
typedef struct pdrt_footprint {
  size_t struct_size;
  size_t device_bytes;
  size_t host_bytes; /* pinned and wrapped memory, row ids, sequence offsets, the host's objects */
} pdrt_footprint;

/* Of the variables that pdrt_scope_find gives for these names. */
PDRT_API pdrt_status pdrt_footprint_of_variables(pdrt_scope *scope, const char *const *names,
                                                 size_t count, pdrt_footprint *out_footprint);

/* Of the scope's own variables and, if asked, those of all its descendants. */
PDRT_API pdrt_status pdrt_footprint_of_scope(pdrt_scope *scope, bool with_descendants,
                                             pdrt_footprint *out_footprint);

/* ---- Costs ---- */

/* While it runs, a profiler sees all the work of one device, from any thread and stream. Several
 * may run at once. It does not make any stream wait. */
typedef struct pdrt_profiler pdrt_profiler;

typedef struct pdrt_profiler_options {
  size_t struct_size;
  /* Times no single operation, so it adds no work to streams and needs no event timing. */
  bool totals_only;
} pdrt_profiler_options;

/* Makes a profiler that is paused. It keeps the device open. */
PDRT_API pdrt_status pdrt_profiler_create(pdrt_device *device, const pdrt_profiler_options *options,
                                          pdrt_profiler **out_profiler);
PDRT_API void pdrt_profiler_retain(pdrt_profiler *profiler);
PDRT_API void pdrt_profiler_release(pdrt_profiler *profiler);

/* Starting a running profiler, or pausing a paused one, does nothing. Otherwise these two first do
 * as pdrt_device_wait does, and so does each function below them while the profiler runs. */
PDRT_API pdrt_status pdrt_profiler_start(pdrt_profiler *profiler);
PDRT_API pdrt_status pdrt_profiler_pause(pdrt_profiler *profiler);

/* Forgets all that was measured. A running profiler goes on from now. */
PDRT_API pdrt_status pdrt_profiler_reset(pdrt_profiler *profiler);

/* Bytes are of device memory, and all are 0 until the first start. */
typedef struct pdrt_cost {
  size_t struct_size;
  double milliseconds;             /* that the profiler has run, on a monotonic clock */
  size_t live, reserved;           /* now, or at the pause */
  size_t peak_live, peak_reserved; /* while it ran; the allocator's own peaks are not touched */
  size_t initial_live;             /* at the first start */
} pdrt_cost;

PDRT_API pdrt_status pdrt_profiler_read(pdrt_profiler *profiler, pdrt_cost *out_cost);

/* The calls of one step of a program, or all the immediate calls of one kind. */
typedef struct pdrt_operation_cost {
  size_t step;     /* its position in the program, from 1; 0 for immediate calls */
  char kind[32];   /* such as "expression", "matmul", "copy" or "host" */
  char writes[96]; /* the step's outputs, as "w, m"; a list that does not fit ends in "..." */
  uint64_t calls;
  uint64_t bytes; /* of operands, read plus written; of an indexed one, the part that is used */
  double milliseconds;
} pdrt_operation_cost;

/* Writes the `capacity` slowest, slowest first. `out_count` gets their number, which may be
 * greater. */
PDRT_API pdrt_status pdrt_profiler_operations(pdrt_profiler *profiler,
                                              pdrt_operation_cost *out_operations, size_t capacity,
                                              size_t *out_count);

/* Writes the cost and the operations as a table. */
PDRT_API pdrt_status pdrt_profiler_format(pdrt_profiler *profiler, char *text, size_t capacity,
                                          size_t *out_length);

/* ---- Dry runs ---- */

/* Zeros that take the place of an input or a persistent variable. */
typedef struct pdrt_placeholder {
  const char *name;
  pdrt_type type;
  pdrt_shape shape;
  pdrt_lod *lod; /* or NULL */
} pdrt_placeholder;

/* Gives a paused profiler with the cost of one run, on the default stream, once compiling and
 * planning are done. The run needs `peak_live - initial_live` bytes beyond its scope's vectors.
 *
 * A variable without a placeholder comes from `scope`, which may otherwise be NULL, and is copied
 * if the program writes it. The scope, its vectors and the program's generator and plan stay as
 * they were. The program really runs, the host's operations included, and does so twice: a GPU
 * compiles a kernel only as it first launches it, and fresh memory is slow to touch. */
PDRT_API pdrt_status pdrt_program_dry_run(pdrt_program *program, pdrt_scope *scope,
                                          const pdrt_placeholder *placeholders,
                                          size_t placeholder_count, const pdrt_binding *scalars,
                                          size_t scalar_count, pdrt_profiler **out_profiler);

PDRT_END_DECLARATIONS

#endif

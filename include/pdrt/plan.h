/* Memory plans for a straight-line program, for a host that has its own executor. The host
 * describes variables and operations in plain arrays, which the planner neither keeps nor changes.
 */
#ifndef PDRT_PLAN_H
#define PDRT_PLAN_H

#include <pdrt/packing.h>
#include <pdrt/plan_variable.h>

PDRT_BEGIN_DECLARATIONS

/* Permits an operation to write `output` over `input`. The planner does so only if the input's
 * storage dies there and the operation touches it by no other name, the output is born there and is
 * no view, and both fill the same number of bytes. Earlier pairs are preferred. */
typedef struct pdrt_plan_overwrite {
  size_t output, input;
} pdrt_plan_overwrite;

/* Operands are indices of variables. A write replaces the whole value, so a variable that is
 * updated is also read. Scratch space is a variable that one operation writes and none reads. */
typedef struct pdrt_plan_operation {
  const size_t *reads;
  size_t read_count;
  const size_t *writes;
  size_t write_count;
  const pdrt_plan_overwrite *overwrites;
  size_t overwrite_count;
  bool has_sub_block; /* it runs a nested program that the planner cannot see */
} pdrt_plan_operation;

typedef struct pdrt_plan_graph {
  size_t struct_size;
  const pdrt_plan_variable *variables;
  size_t variable_count;
  const pdrt_plan_operation *operations; /* in the order in which they run */
  size_t operation_count;
} pdrt_plan_graph;

/* Why a variable's memory is not reused. Reasons only append. */
#define PDRT_PLAN_REASONS(X)                                               \
  X(PDRT_REASON_NONE, "planned")                                           \
  X(PDRT_REASON_PERSISTENT, "persistent")                                  \
  X(PDRT_REASON_INPUT, "an input") /* flagged, or read before any write */ \
  X(PDRT_REASON_FETCHED, "fetched")                                        \
  X(PDRT_REASON_NOT_VECTOR, "not a vector")                                \
  X(PDRT_REASON_NO_SHAPE, "has no shape")                                  \
  X(PDRT_REASON_RESERVED_NAME, "has a reserved name")                      \
  X(PDRT_REASON_ON_HOST, "forced to the host")                             \
  X(PDRT_REASON_SUB_BLOCK, "touched by an operation with a sub-block")     \
  X(PDRT_REASON_ALIASED, "aliased by a view that must be kept")            \
  X(PDRT_REASON_UNUSED, "unused")                                          \
  X(PDRT_REASON_OTHER_DEVICE, "on another device")

#define PDRT_PLAN_REASON_ENUMERATOR(reason, text) reason,
typedef enum pdrt_plan_reason { PDRT_PLAN_REASONS(PDRT_PLAN_REASON_ENUMERATOR) } pdrt_plan_reason;
#undef PDRT_PLAN_REASON_ENUMERATOR

PDRT_API const char *pdrt_plan_reason_text(pdrt_plan_reason reason);

/* When a variable is used, and whether its memory may be reused. A view without a reason of its own
 * has that of its storage. */
typedef struct pdrt_plan_usage {
  pdrt_plan_reason reason;
  size_t storage; /* itself, or the variable at the end of its chain of views */
  /* Operations, or PDRT_NO_INDEX if none uses it. Uses of a view count for its storage too. */
  size_t first_use, last_use;
} pdrt_plan_usage;

/* Writes a usage for each variable. Sizes play no part, so symbols need no values. */
PDRT_API pdrt_status pdrt_plan_analyze(const pdrt_plan_graph *graph, pdrt_plan_usage *out_usages);

/* Writes for each variable whether its value after `operation` is still needed: by a later read of
 * it or of a view of it, or because it is persistent or fetched. Takes linear time. */
PDRT_API pdrt_status pdrt_plan_live_after(const pdrt_plan_graph *graph, size_t operation,
                                          bool *out_live);

typedef struct pdrt_plan_placement {
  pdrt_plan_usage usage;
  /* The rest holds where the reason is PDRT_REASON_NONE, for views too. */
  uint64_t offset, bytes;
  size_t overwrites; /* the input whose place it takes, or PDRT_NO_INDEX */
} pdrt_plan_placement;

typedef struct pdrt_plan_options {
  size_t struct_size;
  const pdrt_plan_symbol *symbols;
  size_t symbol_count;
  uint64_t alignment; /* of offsets, views' aside, and of the height; default 64 */
  int device;         /* whose arena this is */
  const pdrt_packing_options *packing;
} pdrt_plan_options;

/* Lays the reusable variables out in one arena of `out_result->height` bytes, and writes a
 * placement for each variable. With the default effort it takes near-linear time. Fails with
 * PDRT_OUT_OF_RANGE if a view passes the end of what it aliases. */
PDRT_API pdrt_status pdrt_plan_arena(const pdrt_plan_graph *graph, const pdrt_plan_options *options,
                                     pdrt_plan_placement *out_placements,
                                     pdrt_packing_result *out_result);

/* Writes a line for each variable, with where it lives or why it was left out. */
PDRT_API pdrt_status pdrt_plan_format(const pdrt_plan_graph *graph,
                                      const pdrt_plan_placement *placements, char *text,
                                      size_t capacity, size_t *out_length);

typedef struct pdrt_plan_reuse {
  pdrt_plan_usage usage;
  size_t allocation; /* the variable whose allocation it lives in; itself if it needs a new one */
  size_t takes_over; /* the variable that lived there just before, or PDRT_NO_INDEX */
} pdrt_plan_reuse;

/* For hosts whose variables must be separate allocations: says which variable takes over which, by
 * the rules of <pdrt/reuse_pool.h>. The answer holds for any values of the symbols. */
PDRT_API pdrt_status pdrt_plan_reuse_allocations(const pdrt_plan_graph *graph,
                                                 pdrt_plan_reuse *out_reuses);

PDRT_END_DECLARATIONS

#endif

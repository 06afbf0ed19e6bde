/* What the planner knows of a variable: its size, which may be symbolic, and how it may be used. */
#ifndef PDRT_PLAN_VARIABLE_H
#define PDRT_PLAN_VARIABLE_H

#include <pdrt/status.h>
#include <pdrt/types.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_PLAN_MAX_SYMBOLS 4
/* The symbol that a constant of -1 stands for. */
#define PDRT_PLAN_BATCH "batch"

/* A constant times symbols: {256}, {-1}, {3, {"heads", "width"}}. */
typedef struct pdrt_plan_dimension {
  int64_t constant;                           /* at least -1 */
  const char *symbols[PDRT_PLAN_MAX_SYMBOLS]; /* up to the first NULL */
} pdrt_plan_dimension;

typedef struct pdrt_plan_symbol {
  const char *name;
  uint64_t value;
} pdrt_plan_symbol;

typedef enum pdrt_plan_kind {
  PDRT_PLAN_KIND_SHAPED,    /* a vector of `type`, `rank` and `dims` */
  PDRT_PLAN_KIND_BYTES,     /* a vector or scratch space of `bytes` */
  PDRT_PLAN_KIND_SHAPELESS, /* a vector whose shape is not known */
  PDRT_PLAN_KIND_OTHER      /* not a vector */
} pdrt_plan_kind;

enum {
  PDRT_PLAN_PERSISTENT = 1, /* keeps its value between runs */
  PDRT_PLAN_INPUT = 2,      /* the caller supplies it */
  PDRT_PLAN_FETCHED = 4,    /* the caller reads it after the run */
  PDRT_PLAN_ON_HOST = 8,    /* forced to host memory */
  PDRT_PLAN_VIEW = 16       /* has no storage, and aliases `view_of` */
};

typedef struct pdrt_plan_variable {
  const char *name; /* may be NULL. A name such as @NAME@ is reserved, and never reused */
  pdrt_plan_kind kind;
  unsigned flags;
  pdrt_type type;
  int device; /* any numbering of the host's */
  size_t rank;
  const pdrt_plan_dimension *dims;
  uint64_t bytes;
  size_t view_of;       /* the index of an earlier variable, which may be a view too */
  uint64_t view_offset; /* in bytes from the start of that variable */
} pdrt_plan_variable;

/* Fails with PDRT_NOT_FOUND for a symbol without a value, PDRT_OUT_OF_RANGE past 2^63 - 1 bytes,
 * and PDRT_INVALID_ARGUMENT for a kind that has no size. */
PDRT_API pdrt_status pdrt_plan_variable_bytes(const pdrt_plan_variable *variable,
                                              const pdrt_plan_symbol *symbols, size_t symbol_count,
                                              uint64_t *out_bytes);

/* Writes such as `name[-1,256]` or `name[2*length,64]`. */
PDRT_API pdrt_status pdrt_plan_variable_format(const pdrt_plan_variable *variable, char *text,
                                               size_t capacity, size_t *out_length);

PDRT_END_DECLARATIONS

#endif

/* A program as it was recorded: variables, scalars and steps, with no shape inferred yet. */
#ifndef PDRT_PROGRAM_PROGRAM_H
#define PDRT_PROGRAM_PROGRAM_H

#include <pdrt/collector.h>
#include <pdrt/plan_variable.h>
#include <pdrt/program.h>

#include "base/fork.h"
#include "device/device.h"
#include "vector/matmul.h"

/* A constant times scalars. */
typedef struct pdrt_dimension {
  size_t constant;
  size_t symbol_count;
  size_t symbols[PDRT_PLAN_MAX_SYMBOLS];
} pdrt_dimension;

typedef struct pdrt_symbolic_shape {
  size_t rank;
  pdrt_dimension dims[PDRT_MAX_RANK];
} pdrt_symbolic_shape;

typedef enum pdrt_variable_kind {
  PDRT_VARIABLE_INPUT,
  PDRT_VARIABLE_PERSISTENT,
  PDRT_VARIABLE_DECLARED,
  PDRT_VARIABLE_RESULT, /* of the step that makes it */
  PDRT_VARIABLE_RESHAPE,
  PDRT_VARIABLE_SLICE,    /* its `shape` is the start and the count */
  PDRT_VARIABLE_TRANSPOSE /* its `shape` is the axes */
} pdrt_variable_kind;

typedef struct pdrt_variable {
  char *name;
  pdrt_variable_kind kind;
  pdrt_type type;             /* of an input or a declared one */
  pdrt_symbolic_shape *shape; /* of those, and of a view */
  size_t source;              /* of a view */
  size_t root;                /* whose memory it is: itself, unless it is a view */
  size_t first_step;          /* the number of steps when it was added */
  bool is_fetched;

  /* Of a root, counting its views. */
  bool is_written;    /* so far, as the scope's are from the start */
  bool is_updated;    /* by a step that did not make it */
  bool is_used_later; /* than the step that made it */
  bool outlives_run;  /* it or a view is fetched */
  size_t first_write, last_step;
} pdrt_variable;

typedef struct pdrt_scalar_entry {
  char *name;
  bool is_given;     /* by the caller of a run, rather than found from the inputs */
  bool is_dimension; /* shapes depend on its value */
} pdrt_scalar_entry;

typedef enum pdrt_link_kind {
  PDRT_LINK_READ,
  PDRT_LINK_UPDATE, /* writes a variable that has its form already */
  PDRT_LINK_MAKE,
  PDRT_LINK_SCALAR
} pdrt_link_kind;

/* What one of a step's parameters stands for. */
typedef struct pdrt_link {
  pdrt_link_kind kind;
  size_t index; /* of a variable or a scalar */
} pdrt_link;

typedef enum pdrt_step_kind {
  PDRT_STEP_EXPR,
  PDRT_STEP_GATHER,
  PDRT_STEP_MATMUL,
  PDRT_STEP_RANDOM,
  PDRT_STEP_HOST, /* its links are the reads, then the writes */
  PDRT_STEP_POOL,
  PDRT_STEP_BODY /* its links are the body's vectors, in order, then the one with the LoD */
} pdrt_step_kind;

typedef struct pdrt_step {
  pdrt_step_kind kind;
  pdrt_link *links;
  size_t link_count;
  union {
    pdrt_expr *expr;
    pdrt_matmul_key matmul;
    pdrt_distribution distribution;
    struct {
      pdrt_host_function function;
      void *user;
      size_t read_count;
    } host;
    struct {
      size_t level;
      const pdrt_op *pool;
      pdrt_program *body; /* held */
      uint64_t body_revision;
    } sequences;
  };
} pdrt_step;

enum { PDRT_MAX_INSTANCES = 256, PDRT_MAX_BODY_VECTORS = 16 };

struct pdrt_program {
  pdrt_ref ref;
  pdrt_device *device; /* held */
  pdrt_memory_mode mode;
  pdrt_collector *collector; /* in collect mode */

  /* Changed only by recording. */
  pdrt_variable *variables;
  size_t variable_count, variable_capacity;
  pdrt_scalar_entry *scalars;
  size_t scalar_count, scalar_capacity;
  pdrt_step *steps;
  size_t step_count, step_capacity;
  struct pdrt_name_entry *names;
  uint64_t revision; /* counts changes */
  pdrt_fork_guard fork_guard;

  /* Guards the rest, which a dry run does not share. No other lock is taken under it. */
  pthread_mutex_t mutex;
  pdrt_generator generator;
  struct pdrt_instance *instances[PDRT_MAX_INSTANCES]; /* most recently used first */
  size_t instance_count;
  struct pdrt_arena_plan *plan;
};

static inline bool pdrt_variable_is_view(const pdrt_variable *variable) {
  return variable->kind >= PDRT_VARIABLE_RESHAPE;
}

static inline bool pdrt_variable_is_in_scope(const pdrt_variable *variable) {
  return variable->kind == PDRT_VARIABLE_INPUT || variable->kind == PDRT_VARIABLE_PERSISTENT;
}

static inline bool pdrt_step_follows_sequences(const pdrt_step *step) {
  return step->kind == PDRT_STEP_POOL || step->kind == PDRT_STEP_BODY;
}

/* Whether a run must find room for the variable, if it is no temporary. */
static inline bool pdrt_variable_needs_memory(const pdrt_program *program, size_t index) {
  const pdrt_variable *variable = &program->variables[index];
  return variable->root == index && variable->is_written && !pdrt_variable_is_in_scope(variable);
}

/* A fetched view of the scope's memory is copied as the run ends, since later runs may write there.
 */
static inline bool pdrt_variable_is_copied_out(const pdrt_program *program, size_t index) {
  const pdrt_variable *variable = &program->variables[index];
  return variable->is_fetched && pdrt_variable_is_in_scope(&program->variables[variable->root]);
}

/* Drops what was inferred and planned, which recording more makes stale. */
void pdrt_program_forget(pdrt_program *program);

void pdrt_step_free(pdrt_step *step);

#endif

/* A plan while it is being written, and the passes that write it:
 *
 *   sections.c  decides the stages, and which values are in streams
 *   lower.c     turns the instructions of one compute stage into nodes of one block each
 *   emit.c      turns nodes into steps
 *   layout.c    sizes the tiles and lays out the workspace
 *
 * No pass recurses more than a few calls deep. An allocation that fails sets `failed`, and the
 * passes run to their end without effect. */
#ifndef PDRT_CPU_KERNEL_COMPILE_DRAFT_H
#define PDRT_CPU_KERNEL_COMPILE_DRAFT_H

#include "kernel/compile/schedule.h"
#include "kernel/plan.h"

/* The streams that an instruction may come to have. */
typedef enum stream_role {
  ROLE_SOURCE,   /* filled by a stage, with the type that memory has */
  ROLE_HELD,     /* computed by the machine */
  ROLE_KEPT,     /* likewise, for later sections */
  ROLE_LOCAL,    /* a per-row value as per-element sections see it */
  ROLE_ARGUMENT, /* what a sink or a reduction is given */
  ROLE_LANES,    /* of a reduction that the machine runs */
  ROLE_COUNT
} stream_role;

typedef struct draft_value {
  uint16_t streams[ROLE_COUNT]; /* made on first need */
  uint16_t ready;               /* the stream that holds the value at this point, or 0 */
  bool local_ready;
  bool kept;
  uint16_t input; /* of a sink or a reduction: the stream that it reads */
} draft_value;

/* A value that a compute stage is to store. */
typedef struct draft_output {
  uint16_t value;
  uint16_t stream;
  uint32_t next; /* 1 + the index of the value's next output, or 0 */
} draft_output;

typedef enum node_kind { NODE_SCALAR, NODE_MEMORY, NODE_OPERATION, NODE_STORE } node_kind;

/* Nodes are numbered from 1, in an order that they can run in. */
typedef struct draft_node {
  uint8_t kind;
  uint8_t type;
  uint8_t arity;
  uint16_t operation;
  uint32_t arguments[3];
  machine_place place; /* of a scalar, of memory, or of a store's target */
  uint32_t skip;       /* bytes into its argument, for the high half of a widening */

  /* For emit.c. */
  uint32_t uses; /* still to come */
  machine_place home;
  bool has_home;
  bool deferred;
} draft_node;

/* The nodes that stand for a value in the compute stage being lowered. */
typedef struct lowered_value {
  uint32_t parts[3]; /* low half, high half, whole */
  uint32_t first_output;
} lowered_value;

typedef struct plan_draft {
  const pdrt_cpu_kernel *kernel;
  const pdrt_ir_kernel *code;
  const schedule_entry *schedule;
  kernel_plan *plan;
  size_t stage_capacity, step_capacity, edge_capacity;
  bool failed;

  pdrt_ir_level level; /* of the section being written */
  uint64_t written;    /* the operands that stages so far store to */
  draft_value *values;
  bool *needed, *computed, *needed_later;
  draft_output *outputs;
  uint32_t output_count;

  lowered_value *lowered;
  draft_node *nodes;
  uint32_t node_count;
  uint32_t *free_temporaries;
} plan_draft;

/* Bounds for each instruction of the kernel. */
#define DRAFT_OUTPUTS_PER_VALUE 3
#define DRAFT_NODES_PER_VALUE (8 + 2 * DRAFT_OUTPUTS_PER_VALUE)

/* Writes `plan`, which starts zeroed, from nothing. After a failure it still needs releasing. */
pdrt_status pdrt_cpu_plan_build(const pdrt_cpu_kernel *kernel, const pdrt_ir_kernel *code,
                                const schedule_entry *schedule, uint32_t phase_count,
                                plan_kind kind, kernel_plan *plan);
void pdrt_cpu_plan_release(const pdrt_backend_host *host, kernel_plan *plan);

void pdrt_cpu_draft_add_stage(plan_draft *draft, plan_stage stage);
void pdrt_cpu_draft_add_step(plan_draft *draft, machine_step step);
void pdrt_cpu_draft_add_edge(plan_draft *draft, uint16_t stream);
uint16_t pdrt_cpu_draft_stream(plan_draft *draft, uint16_t value, stream_role role);

/* Where a constant, a scalar or a value that is in a stream starts. */
machine_place pdrt_cpu_draft_place(const plan_draft *draft, uint16_t value);

void pdrt_cpu_draft_sections(plan_draft *draft, uint32_t phase_count);
/* Of the instructions marked `computed`, and the outputs. */
void pdrt_cpu_draft_lower(plan_draft *draft);
void pdrt_cpu_draft_emit(plan_draft *draft);
void pdrt_cpu_plan_lay_out(kernel_plan *plan, uint32_t block);

/* Of the section being written. */
static inline bool draft_is_bytewise(const plan_draft *draft) {
  return draft->plan->is_bytewise && draft->level == PDRT_IR_PER_ELEMENT;
}

/* Records that a stream is read at this point. */
static inline void draft_note_read(plan_draft *draft, uint16_t stream) {
  draft->plan->streams[stream].hazards |= draft->written;
}

#endif

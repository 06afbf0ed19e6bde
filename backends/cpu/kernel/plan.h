/* A compiled kernel: what compile/ writes, and execute/ and isa/ carry out.
 *
 * The grid is worked through in tiles that fit the cache. Within a tile a value is a stream: its
 * elements in row order with no gaps. A stream points straight into an operand where that has the
 * same layout, and otherwise at a buffer in the thread's workspace. Stages fill streams, run the
 * machine over them, and drain them; so only stages know of strides, indices and ragged ends.
 *
 * Stages are grouped in sections, each of one level. Rows are taken a group at a time, and the
 * group passes through a per-row section, a per-element one, another per-row one that sees its
 * reductions, and so on. */
#ifndef PDRT_CPU_KERNEL_PLAN_H
#define PDRT_CPU_KERNEL_PLAN_H

#include <pthread.h>

#include "kernel/kernel.h"
#include "kernel/machine.h"

/* A kernel is compiled in up to three ways, and the launch's shape picks one. */
typedef enum plan_kind {
  PLAN_PACKED,  /* a tile is several short rows, and per-row values are spread along them */
  PLAN_WIDE,    /* a tile is part of one row, and per-row values are scalars */
  PLAN_KEEPING, /* as wide, but costly values are kept for later sections, not computed again */
  PLAN_KIND_COUNT
} plan_kind;

/* Every plan starts with these streams. Since the first is nobody's value, 0 also means none. */
enum {
  STREAM_TEMPORARIES,
  STREAM_CONSTANTS,
  STREAM_SCALARS,
  STREAM_MODE, /* a machine_mode */
  STREAM_FIRST_VALUE
};

typedef struct plan_stream {
  size_t buffer; /* offset in the workspace */
  /* The operands that are written before the stream's last read. It must not point into them. */
  uint64_t hazards;
  uint64_t written; /* the operand that it may point into for a store, as a mask */
  uint8_t type;     /* pdrt_type of its elements */
  uint8_t size;
  uint8_t level;
  bool ragged; /* may end with the tile, or hold stale bytes from there to the end of the block */
  bool may_bypass; /* it is stored by MACHINE_OUTPUT */
  uint16_t fold;   /* the row reduction whose lanes it holds, or 0 */
  bool kept;       /* holds a whole group of rows */
} plan_stream;

typedef enum stage_kind {
  STAGE_FETCH,       /* operand to stream */
  STAGE_GATHER,      /* operand to stream, by index */
  STAGE_COUNT_UP,    /* row or column numbers to stream */
  STAGE_RANDOM,      /* Philox words to stream */
  STAGE_SPREAD,      /* a per-row source along the rows of stream */
  STAGE_PICK,        /* points stream at this row's element of a per-row source */
  STAGE_RECALL,      /* points a kept stream at this tile */
  STAGE_BIND,        /* points stream at the operand that it is for, if it can */
  STAGE_COMPUTE,     /* runs the machine */
  STAGE_WRITE,       /* source to operand, unless it is there already */
  STAGE_SCATTER,     /* source to operand, by index */
  STAGE_TALLY,       /* the COUNT opcode */
  STAGE_REDUCE,      /* source to a per-row stream */
  STAGE_FIND,        /* the ROW_FIND opcode, for the value that `index` names */
  STAGE_OPEN_LANES,  /* clears the lanes in stream where a chunk starts */
  STAGE_CLOSE_LANES, /* as STAGE_REDUCE, from the lanes in source where a chunk ends */
  STAGE_KIND_COUNT
} stage_kind;

/* One reduction of one type. Totals are f64 or i64 for a sum, and otherwise like the values. */
typedef void reducer_combine(void *totals, const void *values, size_t width, size_t rows);
typedef struct plan_reducer {
  /* Folds each of `rows` rows of `width` values into `totals`, in order. This, `merge` and `clear`
   * work on the totals in whole vectors; only `clear` changes those past the count. */
  reducer_combine *add;
  reducer_combine *merge; /* the same, where the values are totals */
  /* One total for each row of at most PDRT_IR_SUM_CHUNK columns. It prefetches what is `ahead`
   * bytes after each value. */
  void (*reduce_rows)(void *totals, const void *values, size_t columns, size_t rows, bool is_chunk,
                      size_t ahead);
  void (*clear)(void *totals, size_t count); /* to the total of nothing */
  uint8_t value_size;
  uint8_t total_size;
} plan_reducer;

/* An index that varies by element, by row or not at all. */
typedef struct plan_index {
  machine_place place;
  uint64_t largest; /* it is from 0 to this, unless this is above INT64_MAX */
  uint8_t type;
  uint8_t level;
  int8_t only_store; /* an operand that a gather may go straight into, or -1 */
} plan_index;

typedef struct kernel_worker kernel_worker;
typedef struct plan_stage plan_stage;
typedef void stage_function(const plan_stage *stage, kernel_worker *worker);

struct plan_stage {
  stage_function *run;
  uint8_t kind;
  uint16_t stream; /* the one that it sets */
  uint16_t source; /* the one that it reads */
  uint16_t operand;
  size_t state; /* offset in the workspace of a reduction's accumulator or a tally's bins */
  union {
    plan_index index;
    struct {
      machine_place key, counter;
    } random;
    struct {
      uint32_t first_step, first_edge, edge_count;
      uint32_t block;  /* the positions in one */
      bool is_uniform; /* it stores one value, alike at all positions, in an operand */
    } compute;
    struct {
      const plan_reducer *reducer;
      bool is_chunk;
      bool narrows; /* a segment's f64 sum is stored as f32 */
    } reduce;
  };
};

typedef struct plan_section {
  uint32_t first_stage, stage_count;
  uint8_t level;
} plan_section;

typedef struct kernel_plan {
  plan_kind kind;
  bool is_bytewise; /* in its per-element sections; see compile/ranges.h */
  uint32_t block;   /* the positions in one, in those sections */
  plan_stream *streams;
  plan_stage *stages;
  plan_section *sections;
  machine_step *steps;
  uint16_t *edges; /* the ragged streams of each compute stage */
  uint32_t stream_count, stage_count, section_count, step_count, edge_count;
  plan_section prologue; /* per launch */
  plan_section segments; /* a reduce stage for each segment sink, which has no `run` */

  uint32_t pass_count;         /* of per-element sections */
  uint32_t first_pass_compute; /* the first compute stage in any of them, or 0 */

  uint32_t temporary_count;
  uint32_t tile;       /* the most positions in one: a power of two */
  uint32_t group_rows; /* the most rows in a group */
  size_t kept_positions;
  size_t bin_count;  /* that each tally has to itself in a workspace */
  size_t lane_bytes; /* likewise, for each segment sink */
  size_t workspace_bytes;
} kernel_plan;

/* What an instruction set supplies. */
typedef struct kernel_isa {
  uint32_t block; /* positions in one */
  /* The handlers of an operation on a type are adjacent. This gives the first and their number. */
  const machine_handler *(*find_handlers)(unsigned operation, pdrt_type type, size_t *out_count);
  const plan_reducer *(*find_reducer)(pdrt_ir_opcode row_opcode, pdrt_type type);
  void (*publish_uncached)(void); /* lets other threads see stores that passed the cache by */
  stage_function *stages[STAGE_KIND_COUNT];
} kernel_isa;

struct pdrt_cpu_kernel {
  const pdrt_backend_host *host;
  const kernel_isa *isa;
  kernel_plan plans[PLAN_KIND_COUNT];
  uint64_t *constants; /* the bits of each instruction, then 0 and 1 */
  uint32_t operand_count, scalar_count;
  uint32_t bool_count;
  uint8_t bool_scalars[PDRT_IR_MAX_SCALARS]; /* the numbers of those that are bools */
  uint32_t row_cost, element_cost;           /* in plain steps of the machine */
  bool needs_whole_rows;                     /* so threads cannot divide the columns */
  uint32_t position_bytes;                   /* of operands, loaded and stored per element */
  uint64_t loaded;                           /* the operands of plain loads, as a mask */
  uint64_t scattered;                        /* the operands of STORE_AT sinks, as a mask */
  uint64_t tallied;                          /* the operands of COUNT sinks, as a mask */

  /* For a kernel too large for a thread's scratch area, else NULL. Launches take turns with it. */
  char *own_workspace;
  pthread_mutex_t own_workspace_lock;
};

#endif

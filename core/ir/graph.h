/* A graph of typed, shaped values, and the sinks that write them: the form in which every operation
 * that needs kernels says what it computes. schedule.c then decides how many passes that takes.
 *
 * Equal values are one node, constants are folded, and shapes broadcast as in NumPy. The first
 * failure sticks to the graph and later calls do nothing, so only the end needs a check. */
#ifndef PDRT_IR_GRAPH_H
#define PDRT_IR_GRAPH_H

#include "ir/functions.h"
#include "ir/lowering.h"

/* A node's number. 0 is none, and what a failed call gives. */
typedef uint16_t pdrt_value;

/* Nodes have IR opcodes, where LOAD and LOAD_AT name a parameter in `slot`, or one of these. */
enum {
  PDRT_NODE_COORDINATE = 0x100, /* along the pdrt_axis in `slot` */
  PDRT_NODE_BROADCAST,          /* its argument, with a larger shape */
  PDRT_NODE_BARRIER,            /* its argument, kept in scratch by a pass of its own */
  PDRT_NODE_CHUNKS /* the row reduction in `slot` over each chunk of all its argument's elements */
};

/* On a CONSTANT: it is not folded, and reaches kernels as an argument. */
#define PDRT_NODE_OPAQUE 4u

/* On a LOAD_AT: every good index reads the first element. */
#define PDRT_NODE_PROBE 8u

/* On a LOAD_AT: the index is that of the first element, not of a row. */
#define PDRT_NODE_WINDOW 16u

typedef struct pdrt_node {
  /* The node's identity. For a SEGMENT_ node, `bits` is the rows of a segment, or 0 where the
   * parameter `slot` holds offsets. For LOAD_AT it is the height. */
  pdrt_ir_instruction code;
  uint16_t shape;

  bool is_on_host;  /* part of the scalar code */
  bool is_floating; /* depends on a coordinate that has no shape yet */
  pdrt_value next_in_bucket;
  uint32_t place; /* the graph's, when the node was added */
} pdrt_node;

typedef struct pdrt_sink {
  pdrt_ir_opcode opcode; /* STORE, STORE_AT or COUNT */
  size_t parameter;
  pdrt_type type; /* of the memory */
  pdrt_value value;
  pdrt_value index; /* for STORE_AT */
  uint16_t shape;   /* of the positions that it visits */
  uint64_t height;  /* for the two with an index */
} pdrt_sink;

enum { PDRT_GRAPH_BUCKETS = 256 };

typedef struct pdrt_graph {
  pdrt_status status;
  const pdrt_form *forms;
  uint32_t place;      /* how far the text that it is made from has got */
  pdrt_value required; /* computed even though no sink needs it; or 0 */
  pdrt_node *nodes;
  size_t node_count, node_capacity;
  pdrt_shape *shapes;
  size_t shape_count, shape_capacity;
  pdrt_sink *sinks;
  size_t sink_count, sink_capacity;
  pdrt_value buckets[PDRT_GRAPH_BUCKETS];
} pdrt_graph;

void pdrt_graph_start(pdrt_graph *graph, const pdrt_form *forms);
void pdrt_graph_free(pdrt_graph *graph);

/* Adds the graph's commands to the lowering, and frees the graph. Gives its first failure. */
pdrt_status pdrt_graph_lower(pdrt_graph *graph, pdrt_lowering *lowering);

/* Records a failure, whose message has been set. Gives 0. */
pdrt_value pdrt_graph_fail(pdrt_graph *graph, pdrt_status status);

/* These accept 0. */
const pdrt_node *pdrt_graph_node(const pdrt_graph *graph, pdrt_value value);
pdrt_type pdrt_graph_type(const pdrt_graph *graph, pdrt_value value);
pdrt_shape pdrt_graph_shape(const pdrt_graph *graph, pdrt_value value);
unsigned pdrt_node_arity(const pdrt_node *node);

/* The node with this identity, for the graph's own files. */
pdrt_value pdrt_graph_add(pdrt_graph *graph, pdrt_ir_instruction code, const pdrt_shape *shape);

/* ---- Sources ---- */

/* `type` is a value type, and `value` is converted to it. */
pdrt_value pdrt_graph_constant(pdrt_graph *graph, pdrt_type type, pdrt_scalar value);

/* An i64 that depends on a shape. As an argument, it lets all shapes share one kernel. */
pdrt_value pdrt_graph_size(pdrt_graph *graph, size_t size);
pdrt_value pdrt_graph_scalar(pdrt_graph *graph, size_t parameter);

/* A vector's old value. `shape` is NULL for its own, or for a contiguous one, any of equal size. */
pdrt_value pdrt_graph_input(pdrt_graph *graph, size_t parameter, const pdrt_shape *shape);

/* Row `index` of a contiguous vector, seen as `height` rows of `columns`. Unless that is 1, the
 * index has one column. A bad index gives 0 and is reported. */
pdrt_value pdrt_graph_lookup(pdrt_graph *graph, size_t parameter, size_t height, size_t columns,
                             pdrt_value index);

/* The `length` elements of a contiguous vector from element `start` on, which is one value. */
pdrt_value pdrt_graph_window(pdrt_graph *graph, size_t parameter, size_t length, pdrt_value start);

/* The i64 ids of a vector, where one outside [0, height) gives 0 and is reported. */
pdrt_value pdrt_graph_checked_ids(pdrt_graph *graph, size_t parameter, size_t height);

/* The RANDOM opcode over a shape, which must be that of the sink that it feeds. */
pdrt_value pdrt_graph_random(pdrt_graph *graph, pdrt_type type, pdrt_value key, pdrt_value counter,
                             const pdrt_shape *shape);

/* An i64 position in whichever shape the value that it is part of is first pinned to. */
pdrt_value pdrt_graph_coordinate(pdrt_graph *graph, pdrt_axis axis);

/* ---- Arithmetic ---- */

/* An opcode whose result type follows from its arguments. Those that it lacks are 0. */
pdrt_value pdrt_graph_apply(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value a, pdrt_value b,
                            pdrt_value c);

/* The same, from an instruction with its type, slot and flags. */
pdrt_value pdrt_graph_compute(pdrt_graph *graph, pdrt_ir_instruction code);

/* The value that memory of `type` would hold: rounded for f16 and bf16, and for u8 wrapped from an
 * integer or saturated from a float. */
pdrt_value pdrt_graph_convert(pdrt_graph *graph, pdrt_value value, pdrt_type type);

/* Broadcasts a value to a shape that it fits, and fixes its floating coordinates in that shape. */
pdrt_value pdrt_graph_pin(pdrt_graph *graph, pdrt_value value, const pdrt_shape *shape);

/* Fixes floating coordinates in the value's own shape, which must then have a dimension. */
pdrt_value pdrt_graph_settle(pdrt_graph *graph, pdrt_value value);

/* The same value, computed in full before anything that uses it is written. */
pdrt_value pdrt_graph_barrier(pdrt_graph *graph, pdrt_value value);

/* ---- Reductions (reduce.c). `opcode` is ROW_SUM, ROW_MIN or ROW_MAX. Sums are f64 or i64. ---- */

/* Along each row, giving one column; down each column, giving [C]; or over all, giving rank 0. */
pdrt_value pdrt_graph_reduce(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_axis axis,
                             pdrt_value value);

/* The i64 position of the first NaN or, without one, the first extreme. Not for PDRT_AXIS_COLUMN.
 */
pdrt_value pdrt_graph_position(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_axis axis,
                               pdrt_value value);

/* Down the segments of rows that the i64 vector `offsets` marks, giving [segments, C]. The offsets
 * are trusted to be as pdrt_ir_launch requires. */
pdrt_value pdrt_graph_reduce_segments(pdrt_graph *graph, pdrt_ir_opcode opcode, pdrt_value value,
                                      size_t offsets);

/* ---- Sinks. Each parameter has at most one. ---- */

/* Writes all of a vector, which has the value's size, and whose `type` holds the value exactly. */
void pdrt_graph_store(pdrt_graph *graph, size_t parameter, pdrt_type type, pdrt_value value);

/* Writes each row of the value to row `index` of a contiguous vector of `height` such rows. Where a
 * row has one element, the value may have any shape. No good index may repeat. */
void pdrt_graph_store_at(pdrt_graph *graph, size_t parameter, size_t height, pdrt_value index,
                         pdrt_value value);

/* Computes the value only for the ids that this checks. A graph has at most one such. */
void pdrt_graph_require(pdrt_graph *graph, pdrt_value value);

/* Adds 1 to element `index` of an i64 vector of `height` elements. */
void pdrt_graph_count(pdrt_graph *graph, size_t parameter, size_t height, pdrt_value index);

#endif

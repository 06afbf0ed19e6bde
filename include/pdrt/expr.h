/* Expressions: element-wise arithmetic and reductions, written as text and run in as few passes
 * over memory as they allow. docs/expressions.md describes the language. */
#ifndef PDRT_EXPR_H
#define PDRT_EXPR_H

#include <pdrt/handles.h>
#include <pdrt/status.h>
#include <pdrt/types.h>

PDRT_BEGIN_DECLARATIONS

#define PDRT_EXPR_MAX_BYTES 65536
#define PDRT_EXPR_MAX_TERMS 2048 /* names, numbers, operators and calls */
#define PDRT_EXPR_MAX_DEPTH 200
#define PDRT_EXPR_MAX_NAMES 128

/* The name that a bare expression, one without `name =`, assigns. */
#define PDRT_EXPR_RESULT "_"

/* Constant, and of no device or runtime: any thread may run it anywhere. */
typedef struct pdrt_expr pdrt_expr;

typedef struct pdrt_expr_options {
  size_t struct_size;
  /* Turn to f64 where NumPy does so by itself, as in u8 / 255, and as it does, round each result
   * of type f16 or bf16, and each weak number that meets one. By default an expression that has no
   * f64 vector or cast uses f32 for the first, and the second stay in f32 until they are stored.
   * A bare expression's signed integers then need a cast to go to u8, as for NumPy's `out`. */
  bool numpy_types;
} pdrt_expr_options;

/* Parses `text`. Types and shapes are checked when it runs. */
PDRT_API pdrt_status pdrt_expr_compile(const char *text, const pdrt_expr_options *options,
                                       pdrt_expr **out_expr);
PDRT_API void pdrt_expr_retain(pdrt_expr *expr);
PDRT_API void pdrt_expr_release(pdrt_expr *expr);

typedef struct pdrt_expr_name {
  const char *name; /* lasts as long as the expression */
  bool is_input;    /* read before it is assigned, so it must be bound */
  bool is_assigned;
} pdrt_expr_name;

/* The names in order of first appearance. Past the last, `name` is NULL. */
PDRT_API pdrt_expr_name pdrt_expr_name_at(const pdrt_expr *expr, size_t position);

/* Whether it has no reduction and no coordinate, so that the order of dimensions does not matter.
 */
PDRT_API bool pdrt_expr_is_elementwise(const pdrt_expr *expr);

/* Another way to see a vector's elements: element (i, j, ...) of `shape` is the vector's element
 * start + i * strides[0] + j * strides[1] + ... A stride may be negative, and in an input, 0. */
typedef struct pdrt_layout {
  pdrt_shape shape;
  ptrdiff_t strides[PDRT_MAX_RANK];
  size_t start;
} pdrt_layout;

/* Gives a name a value for one run. */
typedef struct pdrt_binding {
  const char *name;
  pdrt_vector *vector;       /* or NULL for a scalar or the host's memory */
  const pdrt_layout *layout; /* or NULL for the vector's own shape */
  pdrt_scalar scalar;
  bool is_scalar;
  pdrt_type host_type; /* these two are for pdrt_bind_host */
  void *host_address;
} pdrt_binding;

static inline pdrt_binding pdrt_bind(const char *name, pdrt_vector *vector) {
  pdrt_binding binding = {name, vector, NULL, {PDRT_F64, {0}}, false, PDRT_F32, NULL};
  return binding;
}

static inline pdrt_binding pdrt_bind_scalar(const char *name, pdrt_scalar scalar) {
  pdrt_binding binding = {name, NULL, NULL, scalar, true, PDRT_F32, NULL};
  return binding;
}

/* Lends the elements at `address` for one call, which is cheaper than wrapping them. The stream
 * must be one whose work has finished when the call returns: the CPU's default one. As with the
 * data of pdrt_vector_write, nothing orders the access after queued work on a wrap of that memory.
 */
static inline pdrt_binding pdrt_bind_host(const char *name, void *address, pdrt_type type,
                                          const pdrt_layout *layout) {
  pdrt_binding binding = {name, NULL, layout, {PDRT_F64, {0}}, false, type, address};
  return binding;
}

/* Queues the expression on `stream`, or for NULL on the default stream of its vectors' device.
 * An assigned name that is bound receives its last value; one that is not is a temporary. Each
 * binding must name something in the text. An input that overlaps an output is read first, and
 * outputs that overlap are an error. */
PDRT_API pdrt_status pdrt_expr_run(pdrt_expr *expr, const pdrt_binding *bindings, size_t count,
                                   pdrt_stream *stream);

/* As pdrt_expr_run, for text that ends in a bare expression: gives its value as a new vector of the
 * type and shape that follow from the inputs. */
PDRT_API pdrt_status pdrt_expr_evaluate(pdrt_expr *expr, const pdrt_binding *bindings, size_t count,
                                        pdrt_stream *stream, pdrt_vector **out_result);

/* Compiles, runs and releases. The device remembers the kernels, so a repeat only parses. */
PDRT_API pdrt_status pdrt_evaluate(const char *text, const pdrt_binding *bindings, size_t count,
                                   pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif

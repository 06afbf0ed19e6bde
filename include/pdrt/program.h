/* Programs: operations over named variables, recorded once and run many times against a scope.
 *
 * A variable is declared by one of the functions below, or made by the first operation that assigns
 * it, which also decides its type and shape. Assigning such a name again starts a new variable,
 * unless the operation reads it too: then, as with declared variables and views, it is updated in
 * place. A name is any text without white space, commas and equals signs.
 *
 * A shape is text such as "batch, 784" or "2*heads, width". Each dimension is a constant times up
 * to four symbols, and -1 stands for the symbol `batch`. A symbol takes its value at each run, from
 * the inputs' shapes or from a declared scalar of its name, and is an integer in expressions.
 *
 * Names are checked as operations are added; types and shapes at a run, before any work is queued.
 * Many threads may run one program at once, but none may add to it meanwhile. */
#ifndef PDRT_PROGRAM_H
#define PDRT_PROGRAM_H

#include <pdrt/expr.h>
#include <pdrt/lod.h>
#include <pdrt/matmul.h>
#include <pdrt/random.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_program pdrt_program;

/* Where a run puts the variables that do not outlive it. All modes give the same bits. */
typedef enum pdrt_memory_mode {
  PDRT_MODE_PLAN,    /* at planned offsets in one arena */
  PDRT_MODE_COLLECT, /* each in a buffer that goes to a collector after its last use */
  PDRT_MODE_KEEP     /* each in a buffer that is kept to the end of the run */
} pdrt_memory_mode;

typedef struct pdrt_program_options {
  size_t struct_size;
  pdrt_memory_mode mode;
} pdrt_program_options;

PDRT_API pdrt_status pdrt_program_create(pdrt_device *device, const pdrt_program_options *options,
                                         pdrt_program **out_program);
PDRT_API void pdrt_program_retain(pdrt_program *program);
PDRT_API void pdrt_program_release(pdrt_program *program);

/* ---- Declarations. Each takes one name, or several with spaces or commas between them. ---- */

/* Vectors that each run finds in its scope and only reads. They must have this type and shape, and
 * give the shape's symbols their values. */
PDRT_API pdrt_status pdrt_program_input(pdrt_program *program, const char *names, pdrt_type type,
                                        const char *shape);

/* Vectors of any type and shape that each run finds in its scope, and may update. */
PDRT_API pdrt_status pdrt_program_persistent(pdrt_program *program, const char *names);

/* Scalars that each run is given. */
PDRT_API pdrt_status pdrt_program_scalar(pdrt_program *program, const char *names);

/* Uninitialised variables, for operations that cannot infer their output: random numbers, the
 * host's own, and those that write a part through a view. */
PDRT_API pdrt_status pdrt_program_variable(pdrt_program *program, const char *names, pdrt_type type,
                                           const char *shape);

/* Makes each run leave these variables in its scope, as new vectors that no later run overwrites.
 */
PDRT_API pdrt_status pdrt_program_fetch(pdrt_program *program, const char *names);

/* ---- Views, which cost nothing ---- */

PDRT_API pdrt_status pdrt_program_reshape(pdrt_program *program, const char *view,
                                          const char *source, const char *shape);

/* Entries of the first dimension. `start` and `count` are written as dimensions are. */
PDRT_API pdrt_status pdrt_program_slice_rows(pdrt_program *program, const char *view,
                                             const char *source, const char *start,
                                             const char *count);

/* Dimension i of the view is dimension axes[i] of the source. Only expressions and matrix products
 * can use such a view. */
PDRT_API pdrt_status pdrt_program_transpose(pdrt_program *program, const char *view,
                                            const char *source, const size_t *axes, size_t rank);

/* ---- Operations ---- */

/* Adds an expression. Its names are the program's, except those that `renames` maps, as in
 * "w=w1 g=dw1"; that may be NULL. A new name that nothing outside the text reads is a temporary. */
PDRT_API pdrt_status pdrt_program_expr(pdrt_program *program, const char *text,
                                       const char *renames);

/* As pdrt_vector_gather, pdrt_vector_matmul and pdrt_vector_random. The options of a product have
 * no layouts, and random numbers come from the program's generator. */
PDRT_API pdrt_status pdrt_program_gather(pdrt_program *program, const char *target,
                                         const char *source, const char *ids);
PDRT_API pdrt_status pdrt_program_matmul(pdrt_program *program, const char *c, const char *a,
                                         const char *b, const pdrt_matmul_options *options);
PDRT_API pdrt_status pdrt_program_random(pdrt_program *program, const char *target,
                                         pdrt_distribution distribution);

/* In the next two, `sequences` names an input or a persistent vector, whose LoD at `level` cuts the
 * rows of the other variables. */

/* As pdrt_vector_pool. */
PDRT_API pdrt_status pdrt_program_pool(pdrt_program *program, const char *target,
                                       const char *source, const char *sequences, size_t level,
                                       pdrt_pooling pooling);

/* Runs `body` on each sequence that is not empty. Each of its inputs and persistent vectors, up to
 * 16, is that sequence's rows of this program's variable of the same name, or of the one that
 * `renames` gives. The body is retained and must not change afterwards. It is of the same device,
 * and fetches nothing, declares no scalar and follows no sequences itself. */
PDRT_API pdrt_status pdrt_program_for_each_sequence(pdrt_program *program, pdrt_program *body,
                                                    const char *renames, const char *sequences,
                                                    size_t level);

/* The generator starts at seed 0 and advances with each run. */
PDRT_API pdrt_status pdrt_program_set_generator(pdrt_program *program, pdrt_generator generator);
PDRT_API pdrt_status pdrt_program_get_generator(pdrt_program *program,
                                                pdrt_generator *out_generator);

/* Device memory that is only lent: for the call, and for work that it queues on the stream. */
typedef struct pdrt_host_operand {
  void *address;
  pdrt_type type;
  pdrt_shape shape;
} pdrt_host_operand;

/* `native_stream` is the vendor's. Where the backend has none it is NULL, and all earlier work on
 * the operands has finished. A failure, made with pdrt_fail, ends the run. */
typedef pdrt_status (*pdrt_host_function)(void *user, void *native_stream,
                                          const pdrt_host_operand *reads,
                                          const pdrt_host_operand *writes);

/* Adds an operation of the host's, which runs in the thread that runs the program. `reads` and
 * `writes` list existing variables, and may be NULL. */
PDRT_API pdrt_status pdrt_program_host(pdrt_program *program, pdrt_host_function function,
                                       void *user, const char *reads, const char *writes);

/* ---- Running ---- */

/* Queues one run on `stream`, or for NULL on the device's default one. `scalars` binds each
 * declared scalar. The run keeps to the storage, shape and LoD that each of the scope's vectors has
 * as it starts, as a view would.
 *
 * A wrong name, type, shape or scalar changes nothing, nor do outputs that overlap. After a failure
 * of the device, of a host's operation or of an allocation, earlier operations may have run. */
PDRT_API pdrt_status pdrt_program_run(pdrt_program *program, pdrt_scope *scope,
                                      const pdrt_binding *scalars, size_t scalar_count,
                                      pdrt_stream *stream);

/* What a run needs beyond its scope's vectors, fetched outputs and scratch included. */
typedef struct pdrt_program_memory {
  size_t struct_size;
  size_t keep_bytes;
  size_t collect_bytes; /* where the collector releases at once */
  size_t plan_bytes;
  size_t arena_bytes; /* the part of `plan_bytes` that is not fetched */
  size_t arena_lower_bound;
} pdrt_program_memory;

/* These two check, compile and plan as a run would, and queue nothing. The plan has a line for each
 * variable, with its place in the arena or why it has none. */
PDRT_API pdrt_status pdrt_program_measure(pdrt_program *program, pdrt_scope *scope,
                                          const pdrt_binding *scalars, size_t scalar_count,
                                          pdrt_program_memory *out_memory);
PDRT_API pdrt_status pdrt_program_format_plan(pdrt_program *program, pdrt_scope *scope,
                                              const pdrt_binding *scalars, size_t scalar_count,
                                              char *text, size_t capacity, size_t *out_length);

PDRT_END_DECLARATIONS

#endif

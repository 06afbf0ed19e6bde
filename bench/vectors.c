/* What vectors.py and sweep.py call: one operation of the C API, set up once and repeated in C. */
#include <pdrt/pdrt.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))
#define MOST_BINDINGS 8

/* In the order of OPERATIONS in vectors_harness.py. A reduction is REDUCE plus its number. */
enum {
  EXPRESSION,
  FILL,
  SEQUENCE,
  EQUAL,
  COPY,
  UNIFORM,
  NORMAL,
  INTEGERS,
  GATHER,
  SCATTER,
  SCATTER_ADD,
  MATMUL,
  HISTOGRAM,
  REDUCE
};

/* An expression takes its bindings by name, and the others in the order of their parameters. */
typedef struct bench_job {
  pdrt_device *device;
  int operation;
  pdrt_expr *expr;
  pdrt_binding bindings[MOST_BINDINGS];
  pdrt_layout layouts[MOST_BINDINGS];
  void *addresses[MOST_BINDINGS];
  size_t count;
  pdrt_generator generator;
  pdrt_scalar result;
  pdrt_histogram histogram;
} bench_job;

EXPORTED pdrt_status bench_create(pdrt_device *device, int operation, const char *text,
                                  bench_job **out_job);
EXPORTED void bench_release(bench_job *job);
/* `name` and the memory outlive the job. `layout` may be NULL. */
EXPORTED pdrt_status bench_bind(bench_job *job, const char *name, void *address, pdrt_type type,
                                const pdrt_shape *shape, const pdrt_layout *layout);
EXPORTED pdrt_status bench_bind_scalar(bench_job *job, const char *name, double value,
                                       pdrt_type type);
/* A `stream` that is not NULL is waited for once, at the end. */
EXPORTED pdrt_status bench_run(bench_job *job, pdrt_stream *stream, size_t repeats);
EXPORTED double bench_result(const bench_job *job);
EXPORTED const pdrt_histogram *bench_histogram(const bench_job *job);

pdrt_status bench_create(pdrt_device *device, int operation, const char *text,
                         bench_job **out_job) {
  pdrt_expr *expr = NULL;
  pdrt_status status = operation == EXPRESSION ? pdrt_expr_compile(text, NULL, &expr) : PDRT_OK;
  if (status != PDRT_OK) return status;
  bench_job *job = calloc(1, sizeof *job);
  if (!job) {
    pdrt_expr_release(expr);
    return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room for a job");
  }
  job->device = device;
  job->operation = operation;
  job->expr = expr;
  *out_job = job;
  return PDRT_OK;
}

void bench_release(bench_job *job) {
  for (size_t i = 0; i < job->count; i++) pdrt_vector_release(job->bindings[i].vector);
  pdrt_expr_release(job->expr);
  free(job);
}

static pdrt_status add_binding(bench_job *job, pdrt_binding binding, void *address) {
  if (job->count == MOST_BINDINGS) {
    pdrt_vector_release(binding.vector);
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a job takes %d bindings", MOST_BINDINGS);
  }
  if (binding.layout) {
    job->layouts[job->count] = *binding.layout;
    binding.layout = &job->layouts[job->count];
  }
  job->addresses[job->count] = address;
  job->bindings[job->count++] = binding;
  return PDRT_OK;
}

pdrt_status bench_bind(bench_job *job, const char *name, void *address, pdrt_type type,
                       const pdrt_shape *shape, const pdrt_layout *layout) {
  pdrt_binding binding = {.name = name, .layout = layout};
  pdrt_status status = pdrt_vector_wrap(job->device, PDRT_MEMORY_DEVICE, address, type, *shape,
                                        NULL, NULL, &binding.vector);
  return status == PDRT_OK ? add_binding(job, binding, address) : status;
}

pdrt_status bench_bind_scalar(bench_job *job, const char *name, double value, pdrt_type type) {
  pdrt_scalar scalar = type == PDRT_F64 ? pdrt_real(value) : pdrt_integer((int64_t)value);
  scalar.type = type;
  return add_binding(job, pdrt_bind_scalar(name, scalar), NULL);
}

static pdrt_status run_once(bench_job *job, pdrt_stream *stream) {
  const pdrt_binding *bound = job->bindings;
  pdrt_vector *first = bound[0].vector;
  switch (job->operation) {
    case EXPRESSION:
      return pdrt_expr_run(job->expr, bound, job->count, stream);
    case FILL:
      return pdrt_vector_fill(first, bound[1].scalar, stream);
    case SEQUENCE:
      return pdrt_vector_sequence(first, stream);
    case EQUAL:
      return pdrt_vector_equal(first, bound[1].vector, bound[2].scalar, stream);
    case COPY:
      return pdrt_vector_copy(first, bound[1].vector, stream);
    case UNIFORM:
      return pdrt_vector_random(first, &job->generator, pdrt_uniform(0, 1), stream);
    case NORMAL:
      return pdrt_vector_random(first, &job->generator, pdrt_normal(0, 1), stream);
    case INTEGERS:
      return pdrt_vector_random(first, &job->generator, pdrt_integers(bound[1].scalar.integer),
                                stream);
    case GATHER:
      return pdrt_vector_gather(first, bound[1].vector, bound[2].vector, stream);
    case SCATTER:
    case SCATTER_ADD:
      return pdrt_vector_scatter(
          first, bound[1].vector, job->addresses[2], pdrt_vector_size(bound[2].vector),
          job->operation == SCATTER ? PDRT_SCATTER_ASSIGN : PDRT_SCATTER_ADD, stream);
    case MATMUL:
      return pdrt_vector_matmul(first, bound[1].vector, bound[2].vector, NULL, stream);
    case HISTOGRAM:
      return pdrt_vector_histogram(first, stream, &job->histogram);
    default:
      return pdrt_vector_reduce(first, (pdrt_reduction)(job->operation - REDUCE), stream,
                                &job->result);
  }
}

pdrt_status bench_run(bench_job *job, pdrt_stream *stream, size_t repeats) {
  pdrt_status status = PDRT_OK;
  for (size_t i = 0; i < repeats && status == PDRT_OK; i++) status = run_once(job, stream);
  return status == PDRT_OK && stream ? pdrt_stream_wait(stream) : status;
}

double bench_result(const bench_job *job) {
  return job->result.type == PDRT_F64 ? job->result.real : (double)job->result.integer;
}

const pdrt_histogram *bench_histogram(const bench_job *job) {
  return &job->histogram;
}

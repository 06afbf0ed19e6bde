/* Usage: bench_gpu_vectors OPERATION ROWS COLUMNS CALLS
 * Prints the seconds that one call takes on the device that PDRT_BACKEND chooses: the best of
 * several rounds of CALLS calls and a wait, on the host's clock. gpu_vectors.py runs it beside the
 * peers. OPERATION is one of the names below, or an expression over f32 vectors. */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <pdrt/pdrt.h>

enum { ROUNDS = 5, MAX_VECTORS = 8 };

static pdrt_device *device;
static pdrt_generator generator = {.seed = 1};
static pdrt_shape shape;
static pdrt_vector *a, *b, *c;
static pdrt_expr *expression;
static pdrt_binding bindings[MAX_VECTORS];
static size_t binding_count;

static void check(pdrt_status status) {
  if (status == PDRT_OK) return;
  fprintf(stderr, "%s\n", pdrt_last_error());
  exit(1);
}

static pdrt_vector *random_vector(pdrt_type type, pdrt_shape wanted, pdrt_distribution numbers) {
  pdrt_vector *vector;
  check(pdrt_vector_create(device, type, wanted, &vector));
  check(pdrt_vector_random(vector, &generator, numbers, NULL));
  return vector;
}

static pdrt_vector *random_floats(pdrt_shape wanted) {
  return random_vector(PDRT_F32, wanted, pdrt_uniform(0, 1));
}

static void prepare_two(void) {
  a = random_floats(shape);
  c = random_floats(shape);
}

static void prepare_gather(void) {
  shape = pdrt_shape_1d(shape.dims[0] * shape.dims[1]);
  prepare_two();
  b = random_vector(PDRT_I64, shape, pdrt_integers((int64_t)shape.dims[0]));
}

static void prepare_matmul(void) {
  prepare_two();
  b = random_floats(pdrt_shape_2d(shape.dims[1], shape.dims[1]));
}

static void prepare_expression(const char *text) {
  check(pdrt_expr_compile(text, NULL, &expression));
  pdrt_expr_name name;
  for (size_t i = 0; (name = pdrt_expr_name_at(expression, i)).name; i++) {
    if (!name.is_input && strcmp(name.name, "y") != 0) continue;
    if (binding_count == MAX_VECTORS) check(pdrt_fail(PDRT_LIMIT_EXCEEDED, "too many vectors"));
    bindings[binding_count++] = pdrt_bind(name.name, random_floats(shape));
  }
}

static pdrt_status run_expression(void) {
  return pdrt_expr_run(expression, bindings, binding_count, NULL);
}

static pdrt_status run_copy(void) {
  return pdrt_vector_copy(c, a, NULL);
}

static pdrt_status run_fill(void) {
  return pdrt_vector_fill(c, pdrt_real(1.5), NULL);
}

static pdrt_status run_sum(void) {
  pdrt_scalar sum;
  return pdrt_vector_reduce(a, PDRT_SUM, NULL, &sum);
}

static pdrt_status run_uniform(void) {
  return pdrt_vector_random(c, &generator, pdrt_uniform(0, 1), NULL);
}

static pdrt_status run_normal(void) {
  return pdrt_vector_random(c, &generator, pdrt_normal(0, 1), NULL);
}

static pdrt_status run_gather(void) {
  return pdrt_vector_gather(c, a, b, NULL);
}

static pdrt_status run_matmul(void) {
  return pdrt_vector_matmul(c, a, b, NULL, NULL);
}

static pdrt_status run_allocate(void) {
  void *address;
  PDRT_TRY(pdrt_allocator_allocate(device, pdrt_vector_bytes(a), NULL, &address));
  return pdrt_allocator_free(device, address, NULL);
}

/* What cudaMallocAsync and cudaFreeAsync call. From Python, the interpreter would dominate. */
static struct {
  int (*allocate)(uint64_t *out_address, size_t bytes, void *stream);
  int (*free)(uint64_t address, void *stream);
  void *stream;
} driver;

static void prepare_driver_pool(void) {
  prepare_two();
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  *(void **)&driver.allocate = library ? dlsym(library, "cuMemAllocAsync") : NULL;
  *(void **)&driver.free = library ? dlsym(library, "cuMemFreeAsync") : NULL;
  if (!driver.allocate || !driver.free) check(pdrt_fail(PDRT_UNSUPPORTED, "no cuMemAllocAsync"));
  check(pdrt_stream_export(pdrt_device_stream(device), &driver.stream));
}

static pdrt_status run_driver_pool(void) {
  uint64_t address;
  int result = driver.allocate(&address, pdrt_vector_bytes(a), driver.stream);
  if (!result) result = driver.free(address, driver.stream);
  return result ? pdrt_fail(PDRT_DEVICE_ERROR, "the driver's pool gave %d", result) : PDRT_OK;
}

typedef pdrt_status (*operation)(void);

static operation prepare(const char *wanted) {
  static const struct {
    const char *name;
    void (*prepare)(void);
    operation run;
  } named[] = {{"copy", prepare_two, run_copy},
               {"fill", prepare_two, run_fill},
               {"sum", prepare_two, run_sum},
               {"uniform", prepare_two, run_uniform},
               {"normal", prepare_two, run_normal},
               {"gather", prepare_gather, run_gather},
               {"matmul", prepare_matmul, run_matmul},
               {"allocate", prepare_two, run_allocate},
               {"driver_pool", prepare_driver_pool, run_driver_pool}};
  for (size_t i = 0; i < sizeof named / sizeof *named; i++) {
    if (strcmp(named[i].name, wanted) != 0) continue;
    named[i].prepare();
    return named[i].run;
  }
  prepare_expression(wanted);
  return run_expression;
}

static double time_round(operation run, size_t calls) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (size_t i = 0; i < calls; i++) check(run());
  check(pdrt_device_wait(device));
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

int main(int count, char **arguments) {
  size_t calls = count == 5 ? strtoul(arguments[4], NULL, 10) : 0;
  if (!calls) {
    fputs("usage: bench_gpu_vectors OPERATION ROWS COLUMNS CALLS\n", stderr);
    return 2;
  }
  shape = pdrt_shape_2d(strtoul(arguments[2], NULL, 10), strtoul(arguments[3], NULL, 10));
  check(pdrt_device_open(NULL, NULL, &device));
  operation run = prepare(arguments[1]);
  time_round(run, 1);
  double best = INFINITY;
  for (int round = 0; round < ROUNDS; round++) best = fmin(best, time_round(run, calls));
  printf("%.9g\n", best / (double)calls);

  for (size_t i = 0; i < binding_count; i++) pdrt_vector_release(bindings[i].vector);
  pdrt_expr_release(expression);
  pdrt_vector_release(a);
  pdrt_vector_release(b);
  pdrt_vector_release(c);
  pdrt_device_release(device);
  return 0;
}

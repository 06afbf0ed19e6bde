/* The fixed costs of the CPU device: opening it, compiling, a small call, and a long program.
 * "Beyond" is pdrt's whole time less that of a compiled loop with the same arithmetic. */
#include <math.h>
#include <pdrt/pdrt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ELEMENTS = 1000, CALLS = 1000, ROUNDS = 50, LONG_PROGRAM = 100000, VECTORS = 4 };

static const char *const names[VECTORS] = {"y", "a", "b", "c"};

typedef struct workbench {
  pdrt_device *device;
  pdrt_scope *scope;
  pdrt_binding bindings[VECTORS];
  float *data[VECTORS];
} workbench;

static void check(pdrt_status status) {
  if (status == PDRT_OK) return;
  fprintf(stderr, "overhead: %s\n", pdrt_last_error());
  exit(EXIT_FAILURE);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void report(const char *what, double value, const char *unit) {
  printf("%-58s %9.1f %s\n", what, value, unit);
}

static void open_workbench(workbench *bench) {
  double start = now();
  check(pdrt_device_open(NULL, "cpu", &bench->device));
  report("opening the device (target 5,000)", 1e6 * (now() - start), "us");
  check(pdrt_scope_create(pdrt_device_runtime(bench->device), &bench->scope));
  start = now();
  for (int i = 0; i < VECTORS; i++) {
    pdrt_vector *vector = NULL;
    check(pdrt_vector_create(bench->device, PDRT_F32, pdrt_shape_1d(ELEMENTS), &vector));
    check(pdrt_vector_fill(vector, pdrt_real(i), NULL));
    if (i == 0) report("the first vector and the first call", 1e6 * (now() - start), "us");
    check(pdrt_vector_address(vector, 0, (void **)&bench->data[i]));
    check(pdrt_scope_set_vector(bench->scope, names[i], vector));
    bench->bindings[i] = pdrt_bind(names[i], vector);
  }
}

static void close_workbench(workbench *bench) {
  for (int i = 0; i < VECTORS; i++) pdrt_vector_release(bench->bindings[i].vector);
  pdrt_scope_release(bench->scope);
  pdrt_device_release(bench->device);
}

/* Each text differs, so that the device has no kernel for it. */
static void time_compiling(const workbench *bench) {
  double best = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    char text[64];
    snprintf(text, sizeof text, "y = %d.5 * a + tanh(b * c) / (1 + abs(a))", round);
    double start = now();
    check(pdrt_evaluate(text, bench->bindings, VECTORS, NULL));
    best = fmin(best, now() - start);
  }
  report("compiling and running a new expression", 1e6 * best, "us");
}

static pdrt_program *record(const workbench *bench, const char *text, int operations) {
  pdrt_program *program = NULL;
  check(pdrt_program_create(bench->device, NULL, &program));
  check(pdrt_program_persistent(program, "y a b c"));
  check(pdrt_program_expr(program, "t = a + b", NULL));
  for (int i = 2; i < operations; i++) {
    check(pdrt_program_expr(program, text, i % 2 ? "y=t a=u" : "y=u a=t"));
  }
  check(pdrt_program_expr(program, "y = t", NULL));
  return program;
}

__attribute__((noinline)) static void plain_loop(float *restrict y, const float *a, const float *b,
                                                 const float *c) {
  for (int i = 0; i < ELEMENTS; i++) y[i] = a[i] + 3 * b[i] * c[i];
  __asm__ volatile("" ::: "memory");
}

static void time_small_calls(const workbench *bench, const char *text) {
  pdrt_expr *expr = NULL;
  check(pdrt_expr_compile(text, NULL, &expr));
  pdrt_program *program = record(bench, text, CALLS);
  float *const *data = bench->data;
  double loop = INFINITY, call = INFINITY, step = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    double start = now();
    for (int i = 0; i < CALLS; i++) plain_loop(data[0], data[1], data[2], data[3]);
    loop = fmin(loop, now() - start);
    start = now();
    for (int i = 0; i < CALLS; i++) check(pdrt_expr_run(expr, bench->bindings, VECTORS, NULL));
    call = fmin(call, now() - start);
    start = now();
    check(pdrt_program_run(program, bench->scope, NULL, 0, NULL));
    step = fmin(step, now() - start);
  }
  report("a compiled loop over 1,000 elements", 1e9 * loop / CALLS, "ns");
  report("a call, beyond that (target 100)", 1e9 * (call - loop) / CALLS, "ns");
  report("an operation of a program, beyond that (target 100)", 1e9 * (step - loop) / CALLS, "ns");
  pdrt_program_release(program);
  pdrt_expr_release(expr);
}

static void time_long_program(const workbench *bench, const char *text) {
  double start = now();
  pdrt_program *program = record(bench, text, LONG_PROGRAM);
  report("building a program of 100,000 operations", 1e3 * (now() - start), "ms");
  start = now();
  pdrt_program_memory memory = {.struct_size = sizeof memory};
  check(pdrt_program_measure(program, bench->scope, NULL, 0, &memory));
  report("checking, compiling and planning it", 1e3 * (now() - start), "ms");
  pdrt_program_release(program);
}

int main(void) {
  const char *text = "y = a + 3 * b * c";
  workbench bench = {0};
  open_workbench(&bench);
  time_compiling(&bench);
  time_small_calls(&bench, text);
  time_long_program(&bench, text);
  close_workbench(&bench);
  return EXIT_SUCCESS;
}

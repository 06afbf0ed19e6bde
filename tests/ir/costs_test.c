/* What expressions cost in launches, compiles and memory, as the lazy backend counts them. */
#include <stdio.h>

#include "lazy/control.h"
#include "support/counting_allocator.h"
#include "vector/harness.h"

static const lazy_control *lazy;
static counting_allocator allocator;

static uint64_t calls(lazy_entry entry) {
  return lazy->counts().calls[entry];
}

/* The text has the matrices x and y, the row b and the scalar s. */
static void run(const char *text, size_t rows, size_t columns, double scalar) {
  pdrt_binding bindings[] = {
      pdrt_bind("x", new_vector(PDRT_F32, pdrt_shape_2d(rows, columns), NULL)),
      pdrt_bind("y", new_vector(PDRT_F32, pdrt_shape_2d(rows, columns), NULL)),
      pdrt_bind("b", new_vector(PDRT_F32, pdrt_shape_1d(columns), NULL)),
      pdrt_bind_scalar("s", pdrt_real(scalar))};
  lazy->reset();
  assert_ok(pdrt_evaluate(text, bindings, COUNT_OF(bindings), NULL));
}

static const char softmax[] = "e = exp(s * x + b - row_max(s * x + b)); y = e / row_sum(e)";
static const char layer_norm[] = "d = x - row_mean(x); y = d * rsqrt(row_mean(d * d) + s) + b";
static const char momentum[] = "y = s * y + (1 - s) * b; x -= s ** 2 * y / (sqrt(y) + 1e-8)";

static void row_results_and_assignments_share_one_launch(void **state) {
  (void)state;
  const char *const texts[] = {softmax, layer_norm, momentum,
                               "x = x * s + b; y = x - row_max(x); x -= y"};
  static const size_t shapes[][2] = {{64, 768}, {1, 10}, {3, 5000}, {5, 1}};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    for (size_t j = 0; j < COUNT_OF(shapes); j++) {
      run(texts[i], shapes[j][0], shapes[j][1], 0.5);
      assert_int_equal(calls(LAZY_KERNEL_LAUNCH), 1);
      assert_int_equal(calls(LAZY_COPY), 0);
    }
  }
}

static void other_reductions_take_a_pass_each(void **state) {
  (void)state;
  run("y = s * x + b - col_sum(x)", 8, 9, 1);
  assert_int_equal(calls(LAZY_KERNEL_LAUNCH), 2);
  run("y = s * x / sum(x) + b - col_sum(x) * sum(x)", 8, 9, 1);
  assert_int_equal(calls(LAZY_KERNEL_LAUNCH), 3);
}

static void a_chain_of_row_reductions_takes_a_pass_for_eight_and_two_copies(void **state) {
  (void)state;
  enum { ROWS = 4, COLUMNS = 256, LENGTH = 80 };
  char text[32 * LENGTH] = "t = s * x + b; ";
  for (size_t i = 0; i <= LENGTH; i++) {
    size_t used = strlen(text);
    snprintf(text + used, sizeof text - used, i < LENGTH ? "t /= row_max(exp(t)); " : "y = t");
  }
  assert_ok(pdrt_device_wait(harness_device));
  assert_ok(pdrt_allocator_reset_peaks(harness_device));
  run(text, ROWS, COLUMNS, 1);
  assert_int_equal(calls(LAZY_KERNEL_LAUNCH), LENGTH / 8);
  pdrt_memory_statistics memory = {sizeof memory};
  assert_ok(pdrt_allocator_statistics(harness_device, PDRT_MEMORY_DEVICE, &memory));
  assert_int_equal(memory.peak_live - memory.live, 2 * sizeof(float[ROWS][COLUMNS]));
}

static void new_scalars_and_sizes_compile_nothing(void **state) {
  (void)state;
  const char *const texts[] = {softmax, layer_norm, momentum, "y = s * x + b + index() - mean(x)"};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    run(texts[i], 4, 10, 0.9);
    for (size_t size = 2; size < 40; size += 7) {
      run(texts[i], size, 50 - size, 1 / (double)size);
      assert_int_equal(calls(LAZY_KERNEL_COMPILE), 0);
    }
  }
  assert_int_not_equal(calls(LAZY_KERNEL_LAUNCH), 0);
}

static void run_distinct_expressions(pdrt_vector *x, int first, int count) {
  for (int i = first; i < first + count; i++) {
    char text[32];
    snprintf(text, sizeof text, "x = x * 0 + %d", i);
    assert_ok(pdrt_evaluate(text, BINDINGS(pdrt_bind("x", x)), NULL));
    if (i % 50 == 0) assert_ok(pdrt_device_wait(harness_device));
  }
}

static void many_distinct_expressions_keep_memory_and_kernels_flat(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_I32, 0);
  run_distinct_expressions(x, 0, 3000);
  size_t blocks = allocator.live;
  uint64_t kernels = lazy->counts().live.kernels;
  lazy->reset();
  run_distinct_expressions(x, 3000, 30000);
  assert_holds(x, 32999);
  assert_int_equal(calls(LAZY_KERNEL_COMPILE), 30000);
  assert_in_range(allocator.live, 0, blocks + blocks / 4);
  assert_in_range(lazy->counts().live.kernels, 0, kernels + 300);
  assert_int_equal(lazy->counts().breaches, 0);
}

/* Several passes, scratch, coordinates, a copy of an overlapping input and a new output. */
static pdrt_status evaluate_on_new_device(int32_t *out_result) {
  pdrt_device *device = NULL;
  pdrt_expr *expr = NULL;
  pdrt_vector *x = NULL;
  pdrt_vector *result = NULL;
  pdrt_layout backward = {pdrt_shape_1d(4), {-1}, 3};
  pdrt_status status = pdrt_device_open(NULL, NULL, &device);
  if (!status) status = pdrt_vector_create(device, PDRT_I32, pdrt_shape_1d(4), &x);
  if (!status) status = pdrt_vector_sequence(x, NULL);
  if (!status) {
    status = pdrt_vector_scatter(x, x, (int64_t[]){0, 0, 1, 1}, 4, PDRT_SCATTER_ADD, NULL);
  }
  if (!status) {
    status = pdrt_expr_compile("x = z + col(); i32(argmax(x) + mean(col_sum(x)))", NULL, &expr);
  }
  if (!status) {
    status = pdrt_expr_evaluate(expr, BINDINGS({"x", x}, {"z", x, &backward}), NULL, &result);
  }
  if (!status) status = pdrt_vector_read(result, out_result, sizeof *out_result);
  pdrt_vector_release(result);
  pdrt_vector_release(x);
  pdrt_expr_release(expr);
  pdrt_device_release(device);
  return status;
}

static void each_allocation_and_backend_call_may_fail(void **state) {
  (void)state;
  size_t blocks = allocator.live;
  for (int is_backend = 0; is_backend < 2; is_backend++) {
    for (size_t nth = 1, was_injected = true; was_injected; nth++) {
      lazy->reset();
      if (is_backend) lazy->fail_call(LAZY_ANY_ENTRY, nth);
      size_t refused = is_backend ? 0 : allocator.requests + nth;
      allocator.refused_request = refused;
      int32_t result = 0;
      pdrt_status status = evaluate_on_new_device(&result);
      allocator.refused_request = 0;
      was_injected = is_backend ? lazy->counts().injected_failures : allocator.requests >= refused;
      if (!was_injected || status == PDRT_OK) assert_int_equal(result, 6);
      assert_int_equal(allocator.live, blocks);
      assert_string_equal(lazy->counts().first_breach, "");
    }
  }
  lazy->reset();
}

int main(void) {
  setenv("PDRT_BACKEND", "lazy", 1);
  setenv("PDRT_PLUGINS_CONF", LAZY_PLUGINS_CONF, 1);
  lazy = lazy_control_load();
  if (!lazy || counting_allocator_install(&allocator) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {
      harness_test(row_results_and_assignments_share_one_launch),
      harness_test(other_reductions_take_a_pass_each),
      harness_test(a_chain_of_row_reductions_takes_a_pass_for_eight_and_two_copies),
      harness_test(new_scalars_and_sizes_compile_nothing),
      harness_test(many_distinct_expressions_keep_memory_and_kernels_flat),
      harness_test(each_allocation_and_backend_call_may_fail),
  };
  return harness_run(tests);
}

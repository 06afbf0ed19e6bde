#include "vector/harness.h"

enum { GUARD_ELEMENTS = 67, GUARD_BYTE = 0xa7 };

typedef struct holding {
  struct holding *next;
  pdrt_vector *vector;
  bool has_guards;
  max_align_t memory[];
} holding;

pdrt_device *harness_device;
static pdrt_device *usual_device;
static holding *holdings;

static holding *hold(pdrt_vector *vector, size_t bytes) {
  holding *item = calloc(1, sizeof *item + bytes);
  if (!item) fail_test("out of memory");
  item->next = holdings;
  item->vector = vector;
  return holdings = item;
}

void *case_memory(size_t bytes) {
  return hold(NULL, bytes)->memory;
}

pdrt_vector *case_vector(pdrt_vector *vector) {
  return hold(vector, 0)->vector;
}

static bool guards_are_intact(pdrt_vector *whole) {
  size_t bytes = pdrt_vector_bytes(whole);
  uint8_t *data = malloc(bytes);
  bool is_intact = data && pdrt_vector_read(whole, data, bytes) == PDRT_OK;
  for (size_t i = 0; is_intact && i < GUARD_ELEMENTS * pdrt_type_size(pdrt_vector_type(whole));
       i++) {
    is_intact = data[i] == GUARD_BYTE && data[bytes - 1 - i] == GUARD_BYTE;
  }
  free(data);
  return is_intact;
}

static bool release_holdings(void) {
  bool is_intact = true;
  while (holdings) {
    holding *item = holdings;
    holdings = item->next;
    if (item->has_guards) is_intact &= guards_are_intact(item->vector);
    pdrt_vector_release(item->vector);
    free(item);
  }
  return is_intact;
}

void end_case(void) {
  if (!release_holdings()) fail_test("guard elements were overwritten, or could not be read");
}

int harness_open(void **state) {
  (void)state;
  assert_ok(pdrt_device_open(NULL, NULL, &usual_device));
  harness_device = usual_device;
  return 0;
}

int harness_close(void **state) {
  (void)state;
  pdrt_device_release(usual_device);
  return 0;
}

int harness_end_test(void **state) {
  (void)state;
  harness_device = usual_device;
  end_case();
  assert_ok(pdrt_device_wait(harness_device));
  return 0;
}

static bool backend_is(const char *name) {
  return strcmp(pdrt_device_backend(harness_device), name) == 0;
}

bool harness_is_slow(void) {
  return !backend_is("cpu") && !backend_is("lazy");
}

void for_each_type_and_size(void (*check)(pdrt_type type, size_t size, uint64_t *seed)) {
  static const size_t sizes[] = {0, 1, 2, 7, 31, 32, 33, 129, 1001, 4095, 4096, 4097, 8225};
  uint64_t seed = 1;
  for (pdrt_type type = 0; type < PDRT_TYPE_COUNT; type++) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
      bool is_essential = (type == PDRT_F32 && (sizes[i] == 0 || sizes[i] == 4097)) ||
                          (type == PDRT_U8 && sizes[i] == 33);
      if (harness_is_slow() && !is_essential) continue;
      check(type, sizes[i], &seed);
      end_case();
    }
  }
}

static void check_on_processor(void (*check)(void), const char *isa, const char *threads) {
  pdrt_setting settings[] = {{"PDRT_CPU_ISA", isa}, {"PDRT_THREADS", threads}};
  pdrt_runtime_options options = {sizeof options, settings, COUNT_OF(settings)};
  pdrt_runtime *runtime;
  assert_ok(pdrt_runtime_create(&options, &runtime));
  assert_ok(pdrt_device_open(runtime, "cpu", &harness_device));
  pdrt_runtime_release(runtime);
  check();
  end_case();
  pdrt_device_release(harness_device);
  harness_device = usual_device;
}

void for_each_processor(void (*check)(void)) {
  static const char *const isas[] = {"baseline", "avx2", "avx512"};
  static const char *const threads[] = {"1", "2", "7"};
  if (!backend_is("cpu")) {
    check();
    return;
  }
  for (size_t i = 0; i < COUNT_OF(isas); i++) {
    for (size_t j = 0; j < COUNT_OF(threads); j++) check_on_processor(check, isas[i], threads[j]);
  }
}

number *new_numbers(size_t count) {
  return case_memory(count * sizeof(number));
}

number *sample_numbers(pdrt_type type, size_t count, bool is_wild, uint64_t *seed) {
  number *values = new_numbers(count);
  for (size_t i = 0; i < count; i++) values[i] = number_sample(type, is_wild, seed);
  return values;
}

number *cast_numbers(pdrt_type type, const double *values, size_t count) {
  number *numbers = new_numbers(count);
  for (size_t i = 0; i < count; i++) numbers[i] = number_cast(pdrt_real(values[i]), type);
  return numbers;
}

size_t shape_size(pdrt_shape shape) {
  size_t size = 1;
  for (size_t i = 0; i < shape.rank; i++) size *= shape.dims[i];
  return size;
}

pdrt_vector *slice_of(pdrt_vector *vector, size_t start, size_t count) {
  assert_ok(pdrt_vector_slice(vector, start, count, &vector));
  return case_vector(vector);
}

pdrt_vector *reshaped(pdrt_vector *vector, pdrt_shape shape) {
  assert_ok(pdrt_vector_reshape(vector, shape, &vector));
  return case_vector(vector);
}

pdrt_vector *new_vector(pdrt_type type, pdrt_shape shape, const number *values) {
  size_t size = shape_size(shape);
  pdrt_vector *whole;
  assert_ok(
      pdrt_vector_create(harness_device, type, pdrt_shape_1d(size + 2 * GUARD_ELEMENTS), &whole));
  size_t bytes = pdrt_vector_bytes(whole);
  holding *item = hold(whole, bytes);
  char *data = memset(item->memory, GUARD_BYTE, bytes);
  for (size_t i = 0; values && i < size; i++) {
    number_encode(values[i], type, data + (GUARD_ELEMENTS + i) * pdrt_type_size(type));
  }
  assert_ok(pdrt_vector_write(whole, data, bytes));
  item->has_guards = true;
  return reshaped(slice_of(whole, GUARD_ELEMENTS, size), shape);
}

pdrt_vector *listed_vector(pdrt_type type, const double *values, size_t count) {
  return new_vector(type, pdrt_shape_1d(count), cast_numbers(type, values, count));
}

number *numbers_in(pdrt_vector *vector) {
  pdrt_type type = pdrt_vector_type(vector);
  size_t size = pdrt_vector_size(vector);
  char *data = case_memory(pdrt_vector_bytes(vector));
  assert_ok(pdrt_vector_read(vector, data, pdrt_vector_bytes(vector)));
  number *values = new_numbers(size);
  for (size_t i = 0; i < size; i++) {
    values[i] = number_decode(type, data + i * pdrt_type_size(type));
  }
  return values;
}

void check_number(number actual, number expected, const char *context) {
  if (number_same(actual, expected)) return;
  fail_test("%s: %.20Lg, not %.20Lg", context, number_value(actual), number_value(expected));
}

void check_holds(pdrt_vector *vector, const number *expected, const char *context) {
  const number *actual = numbers_in(vector);
  size_t size = pdrt_vector_size(vector);
  for (size_t i = 0; i < size; i++) {
    if (number_same(actual[i], expected[i])) continue;
    fail_test("element %zu of %zu %s is %.20Lg, not %.20Lg: %s", i, size,
              pdrt_type_name(pdrt_vector_type(vector)), number_value(actual[i]),
              number_value(expected[i]), context);
  }
}

void check_listed(pdrt_vector *vector, const double *expected, size_t count, const char *context) {
  if (pdrt_vector_size(vector) != count) {
    fail_test("%zu elements, not %zu: %s", pdrt_vector_size(vector), count, context);
  }
  check_holds(vector, cast_numbers(pdrt_vector_type(vector), expected, count), context);
}

number reduced(pdrt_vector *vector, pdrt_reduction reduction) {
  number result;
  assert_ok(pdrt_vector_reduce(vector, reduction, NULL, &result));
  return result;
}

pdrt_vector *evaluated(const char *text, const pdrt_binding *bindings, size_t count) {
  pdrt_expr *expr;
  assert_ok(pdrt_expr_compile(text, NULL, &expr));
  pdrt_vector *result = NULL;
  pdrt_status status =
      pdrt_expr_evaluate(expr, bindings, count, pdrt_device_stream(harness_device), &result);
  pdrt_expr_release(expr);
  if (status != PDRT_OK) fail_test("%s, from %s", pdrt_last_error(), text);
  return case_vector(result);
}

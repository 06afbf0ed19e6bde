/* NULL for each pointer of each public function that returns a status. The cases come from the
 * headers, so a new function is covered at once, and fails here until it checks its pointers or
 * they are listed as optional. */
#include <pdrt/ir.h>
#include <pdrt/pdrt.h>
#include <stdio.h>

#include "support/test.h"

/* Optional wherever they are not the first parameter. */
static const char *const optional_names[] = {"stream", "options", "user", "renames", "out_length"};

static const char *const optional_parameters[] = {
    "pdrt_allocator_free address",  "pdrt_allocator_stop_recording path",
    "pdrt_collector_add callback",  "pdrt_collector_add_buffers callback",
    "pdrt_device_open runtime",     "pdrt_device_open selector",
    "pdrt_object_create data",      "pdrt_object_create destructor",
    "pdrt_program_dry_run scope",   "pdrt_program_host reads",
    "pdrt_program_host writes",     "pdrt_runtime_add_backend name",
    "pdrt_runtime_add_plugin name", "pdrt_runtime_add_plugin out_name",
    "pdrt_runtime_create options",  "pdrt_runtime_select selector",
    "pdrt_scope_collect callback",  "pdrt_scope_create runtime",
    "pdrt_stream_adopt native",     "pdrt_vector_array_append vector",
    "pdrt_vector_array_set vector", "pdrt_vector_with_lod lod",
};

typedef void (*unary_function)(void *data);

static struct {
  pdrt_runtime *runtime;
  pdrt_device *device;
  pdrt_stream *stream;
  pdrt_event *event;
  pdrt_buffer *buffer;
  pdrt_vector *vector;
  pdrt_vector_array *vector_array;
  pdrt_mirror *mirror;
  pdrt_lod *lod;
  pdrt_selected_rows *selected_rows;
  pdrt_collector *collector;
  pdrt_expr *expr;
  pdrt_scope *scope;
  pdrt_program *program;
  pdrt_profiler *profiler;
  pdrt_reuse_pool *reuse_pool;
} handles;

static void never_called(void) {
  fail_test("a refused call called back");
}

static const char *const text = "x";
static const size_t one = 1;
static void (*const callable)(void) = never_called;
static const pdrt_plan_graph *const graph = &(const pdrt_plan_graph){
    sizeof(pdrt_plan_graph), &(const pdrt_plan_variable){"x", PDRT_PLAN_KIND_BYTES}, 1,
    &(const pdrt_plan_operation){0}, 1};

#define HANDLE(noun) \
  { "pdrt_" #noun " *", &handles.noun }
static const struct {
  const char *type;
  const void *value;
} samples[] = {HANDLE(runtime),       HANDLE(device),    HANDLE(stream),
               HANDLE(event),         HANDLE(buffer),    HANDLE(vector),
               HANDLE(vector_array),  HANDLE(mirror),    HANDLE(lod),
               HANDLE(selected_rows), HANDLE(collector), HANDLE(expr),
               HANDLE(scope),         HANDLE(program),   HANDLE(profiler),
               HANDLE(reuse_pool),    {"char *", &text}, {"pdrt_plan_graph *", &graph},
               {"size_t", &one}};

static const void *find_sample(const char *type, size_t length) {
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    if (strlen(samples[i].type) == length && strncmp(type, samples[i].type, length) == 0) {
      return samples[i].value;
    }
  }
  return NULL;
}

/* The address of a value of the type: a sample, a list of one, zeros, or a pointer to zeros. */
static const void *sample_of(const char *type) {
  static max_align_t zeros[256];
  static void *const pointer = zeros;
  static const void *list;
  memset(zeros, 0, sizeof zeros);
  if (strcmp(type, "char *") == 0) return &pointer;
  if (strstr(type, "_function") || strstr(type, "_callback")) return &callable;
  if (strstr(type, "_options *")) return zeros;
  if (strncmp(type, "const ", strlen("const ")) == 0) type += strlen("const ");
  const char *list_mark = strstr(type, "const *");
  const void *sample = find_sample(type, list_mark ? (size_t)(list_mark - type) : strlen(type));
  if (!sample) return strchr(type, '*') ? (const void *)&pointer : zeros;
  if (!list_mark) return sample;
  list = sample;
  return &list;
}

typedef struct null_case {
  const char *function, *parameter;
  size_t position;
  pdrt_status (*call)(void);
} null_case;

#define SAMPLE(type) (*(const __typeof__(type) *)sample_of(#type))
#define NULL_CASE(function, parameter, position, call)      \
  static pdrt_status function##_without_##parameter(void) { \
    return call;                                            \
  }
#include "null_cases.inc"
#undef NULL_CASE

static const null_case cases[] = {
#define NULL_CASE(function, parameter, position, call) \
  {#function, #parameter, position, function##_without_##parameter},
#include "null_cases.inc"
#undef NULL_CASE
};

static bool is_listed(const char *name, const char *const *list, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(name, list[i]) == 0) return true;
  }
  return false;
}

static bool is_optional(const null_case *item) {
  char both[128];
  snprintf(both, sizeof both, "%s %s", item->function, item->parameter);
  return (item->position && is_listed(item->parameter, optional_names, COUNT_OF(optional_names))) ||
         is_listed(both, optional_parameters, COUNT_OF(optional_parameters));
}

static bool is_refused_by_name(const null_case *item) {
  pdrt_status status = item->call();
  const char *message = status == PDRT_OK ? "" : pdrt_last_error();
  const char *cause = strstr(message, ": ") ? strstr(message, ": ") : message;
  /* A NULL LoD is what a vector without one gives. */
  bool is_named = strcmp(item->parameter, "lod") == 0
                      ? strstr(cause, "no LoD") != NULL
                      : strstr(cause, item->parameter) && strstr(cause, "NULL");
  if (status == PDRT_INVALID_ARGUMENT && is_named) return true;
  print_error("%s %s: %s: %s\n", item->function, item->parameter, pdrt_status_name(status),
              message);
  return false;
}

static void null_for_a_required_pointer_is_refused_by_name(void **state) {
  (void)state;
  size_t accepted = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    accepted += !is_optional(&cases[i]) && !is_refused_by_name(&cases[i]);
  }
  assert_int_equal(accepted, 0);
  assert_true(COUNT_OF(cases) > 400);
}

static int setup(void **state) {
  (void)state;
  static const int64_t offsets[] = {0, 1};
  assert_ok(pdrt_device_open(NULL, "cpu", &handles.device));
  handles.runtime = pdrt_device_runtime(handles.device);
  handles.stream = pdrt_device_stream(handles.device);
  assert_ok(pdrt_event_record(handles.stream, PDRT_EVENT_TIMED, &handles.event));
  assert_ok(pdrt_vector_create(handles.device, PDRT_F32, pdrt_shape_1d(1), &handles.vector));
  handles.buffer = pdrt_vector_buffer(handles.vector);
  assert_ok(pdrt_vector_array_create(2, &handles.vector_array));
  assert_ok(pdrt_mirror_create(handles.device, PDRT_F32, pdrt_shape_1d(2), &handles.mirror));
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){offsets, 1}, 1, &handles.lod));
  assert_ok(pdrt_selected_rows_create(offsets, 1, handles.vector, 1, &handles.selected_rows));
  assert_ok(pdrt_collector_create(handles.device, NULL, &handles.collector));
  assert_ok(pdrt_expr_compile("x + 1", NULL, &handles.expr));
  assert_ok(pdrt_scope_create(NULL, &handles.scope));
  assert_ok(pdrt_program_create(handles.device, NULL, &handles.program));
  assert_ok(pdrt_profiler_create(handles.device, NULL, &handles.profiler));
  assert_ok(pdrt_reuse_pool_create(&handles.reuse_pool));
  return 0;
}

static int teardown(void **state) {
  (void)state;
  pdrt_reuse_pool_release(handles.reuse_pool);
  pdrt_profiler_release(handles.profiler);
  pdrt_program_release(handles.program);
  pdrt_scope_release(handles.scope);
  pdrt_expr_release(handles.expr);
  pdrt_collector_release(handles.collector);
  pdrt_selected_rows_release(handles.selected_rows);
  pdrt_lod_release(handles.lod);
  pdrt_mirror_release(handles.mirror);
  pdrt_vector_array_release(handles.vector_array);
  pdrt_vector_release(handles.vector);
  pdrt_event_release(handles.event);
  pdrt_device_release(handles.device);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(null_for_a_required_pointer_is_refused_by_name),
  };
  return cmocka_run_group_tests(tests, setup, teardown);
}

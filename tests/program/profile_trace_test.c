/* The file that PDRT_TRACE names. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "program/profile_session.h"
#include "support/scratch.h"
#include "tools/json.h"

static json_t *events;

static void load(const char *name) {
  json_decref(events);
  json_error_t error;
  events = json_load_file(scratch_path(name), JSON_REJECT_DUPLICATES, &error);
  if (!json_is_array(events)) fail_test("%s, line %d: %s", name, error.line, error.text);
}

/* The event at `position` among those with this phase and name, or NULL. */
static json_t *find(const char *phase, const char *name, size_t position) {
  for (size_t i = 0; i < json_array_size(events); i++) {
    json_t *event = json_array_get(events, i);
    bool matches = strcmp(json_text_at(event, "ph"), phase) == 0 &&
                   strcmp(json_text_at(event, "name"), name) == 0;
    if (matches && position-- == 0) return event;
  }
  return NULL;
}

static double number_at(json_t *event, const char *path) {
  json_t *value = json_at(event, path);
  assert_true(json_is_number(value));
  return json_number_value(value);
}

static void assert_fills(const char *name, size_t count) {
  load(name);
  assert_non_null(find("X", "fill", count - 1));
  assert_null(find("X", "fill", count));
}

static const char *row_of(json_t *slice) {
  json_t *row;
  for (size_t i = 0; (row = find("M", "thread_name", i)); i++) {
    if (number_at(row, "tid") != number_at(slice, "tid")) continue;
    assert_true(number_at(row, "pid") == number_at(slice, "pid"));
    return json_text_at(row, "args/name");
  }
  fail_test("a slice's row has no name");
}

static void start_tracing(session *self) {
  assert_ok(session_open(self, "PDRT_TRACE", scratch_path("trace")));
}

static double now_in_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void each_stream_has_a_row_of_slices_in_order(void **state) {
  (void)state;
  session self;
  scratch_write("trace", scratch_text("%100000s", "an older and longer file"));
  start_tracing(&self);
  double start = now_in_microseconds();
  assert_ok(session_fill(&self, NULL, 1));
  assert_ok(pdrt_device_wait(self.device));
  assert_ok(session_fill(&self, self.stream, 150));
  const char *backend = scratch_text("%s:0", pdrt_device_backend(self.device));
  session_close(&self);

  assert_fills("trace", 151);
  assert_string_equal(json_text_at(find("M", "process_name", 0), "args/name"), backend);
  assert_string_equal(row_of(find("X", "fill", 0)), "default stream");
  for (size_t i = 1; i <= 150; i++) {
    json_t *slice = find("X", "fill", i);
    assert_string_equal(row_of(slice), "stream 1");
    assert_true(number_at(slice, "args/bytes") == SESSION_BYTES);
    assert_true(number_at(slice, "ts") >= start - 0.0005);
    start = number_at(slice, "ts") + number_at(slice, "dur");
  }
}

static void counters_follow_live_and_reserved_memory(void **state) {
  (void)state;
  session self;
  start_tracing(&self);
  pdrt_buffer *buffer;
  assert_ok(pdrt_buffer_create(self.device, 5000000, NULL, &buffer));
  pdrt_memory_statistics memory = {sizeof memory};
  assert_ok(pdrt_allocator_statistics(self.device, PDRT_MEMORY_DEVICE, &memory));
  pdrt_buffer_release(buffer);
  session_close(&self);

  load("trace");
  const double live[] = {SESSION_BYTES, SESSION_BYTES + 5000000, SESSION_BYTES, 0};
  for (size_t i = 0; i < COUNT_OF(live); i++) {
    assert_true(number_at(find("C", "live", i), "args/bytes") == live[i]);
  }
  assert_null(find("C", "live", COUNT_OF(live)));
  assert_true(number_at(find("C", "reserved", 1), "args/bytes") == (double)memory.reserved);
}

static void names_stay_text_whatever_their_bytes(void **state) {
  (void)state;
  static const char *const names[][2] = {
      {"\"}]\\\x01", "\"}]\\\x01"},
      {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80%s", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80%s"},
      {"\xff\xc0\xaf\xe2\x82", "\\xff\\xc0\\xaf\\xe2\\x82"},
      {"\xed\xa0\x80\xf4\x90\x80\x80", "\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80"}};
  session self;
  start_tracing(&self);
  pdrt_program *program;
  pdrt_scope *scope;
  assert_ok(pdrt_program_create(self.device, NULL, &program));
  assert_ok(pdrt_scope_create(NULL, &scope));
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    assert_ok(pdrt_program_variable(program, names[i][0], PDRT_F32, "4"));
    assert_ok(pdrt_program_random(program, names[i][0], pdrt_uniform(0, 1)));
  }
  assert_ok(pdrt_program_run(program, scope, NULL, 0, NULL));
  pdrt_scope_release(scope);
  pdrt_program_release(program);
  session_close(&self);

  load("trace");
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    assert_non_null(find("X", scratch_text("%zu: random -> %s", i + 1, names[i][1]), 0));
  }
}

/* So it is whole after a crash too. */
static void the_file_is_always_whole_and_complete_after_a_wait(void **state) {
  (void)state;
  session self;
  start_tracing(&self);
  load("trace");
  assert_ok(session_fill(&self, self.stream, 1000));
  load("trace");
  assert_ok(pdrt_device_wait(self.device));
  assert_fills("trace", 1000);
  session_close(&self);
}

static void a_second_runtime_gets_a_file_of_its_own(void **state) {
  (void)state;
  session first;
  session second;
  scratch_write("trace.1", "kept");
  start_tracing(&first);
  assert_ok(session_fill(&first, NULL, 2));
  assert_ok(pdrt_device_wait(first.device));
  start_tracing(&second);
  assert_ok(session_fill(&second, NULL, 5));
  assert_ok(session_fill(&first, NULL, 1));
  assert_mentions(second.log.text, scratch_path("trace.2"));
  session_close(&first);
  session_close(&second);
  assert_fills("trace", 3);
  assert_fills("trace.2", 5);
  assert_string_equal(scratch_read(scratch_path("trace.1"), NULL), "kept");
}

static void skip_unless_on_the_cpu(session *self) {
  if (strcmp(pdrt_device_backend(self->device), "cpu") == 0) return;
  session_close(self);
  skip();
}

static void a_forked_child_leaves_its_parents_file_alone(void **state) {
  (void)state;
  session self;
  start_tracing(&self);
  skip_unless_on_the_cpu(&self);
  assert_ok(session_fill(&self, NULL, 2));
  pid_t child = fork();
  if (child == 0) {
    bool worked = session_fill(&self, NULL, 1000) == PDRT_OK;
    session_close(&self);
    worked &= session_open(&self, "PDRT_TRACE", scratch_path("trace")) == PDRT_OK &&
              session_fill(&self, NULL, 7) == PDRT_OK;
    session_close(&self);
    _exit(!worked);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_ok(session_fill(&self, NULL, 1));
  session_close(&self);
  assert_fills("trace", 3);
  assert_fills("trace.1", 7);
}

static void a_write_that_fails_ends_the_trace_but_not_the_work(void **state) {
  (void)state;
  session self;
  start_tracing(&self);
  skip_unless_on_the_cpu(&self);
  assert_ok(session_fill(&self, NULL, 2));
  assert_ok(pdrt_device_wait(self.device));
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, limit.rlim_max}), 0);
  pdrt_status status = session_fill(&self, NULL, 2000);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
  assert_ok(status);
  assert_ok(pdrt_device_wait(self.device));
  session_close(&self);

  assert_string_equal(
      self.log.text,
      scratch_text("error: the trace in '%s' ends early: File too large\n", scratch_path("trace")));
  load("trace");
  assert_non_null(find("X", "fill", 1));
}

static void a_path_that_cannot_be_written_fails_the_runtime(void **state) {
  (void)state;
  const char *folder = scratch_path("");
  const char *const paths[] = {scratch_text("%s/missing/trace", folder), folder, "/dev/null"};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    session self;
    assert_fails(session_open(&self, "PDRT_TRACE", paths[i]), PDRT_IO_ERROR,
                 scratch_text("PDRT_TRACE: cannot write '%s': ", paths[i]));
    assert_null(self.runtime);
  }
}

static void the_main_job_prints_its_table_beside_its_json(void **state) {
  (void)state;
  const char *program = PDRT_TEST_BUILD_DIR "/bin/pdrt-train";
  const char *backend = getenv("PDRT_BACKEND");
  if (!backend || strcmp(backend, "cpu") != 0 || access(program, X_OK) != 0 ||
      access("/usr/share/datasets/fashion-mnist", R_OK) != 0) {
    skip();
  }
  test_output output =
      test_run((test_command){TEST_LIST(program, "--steps", "3", "--json", "--profile"),
                              TEST_LIST(scratch_text("PDRT_TRACE=%s", scratch_path("trace")))});
  assert_exits(output, 0);
  assert_string_equal(json_text_at(json_of(output), "backend"), "cpu");
  assert_mentions(output.err, ": matmul -> dw1\n");
  load("trace");
  assert_non_null(find("X", "1: gather -> pixels", 2));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      scratch_test(each_stream_has_a_row_of_slices_in_order),
      scratch_test(counters_follow_live_and_reserved_memory),
      scratch_test(names_stay_text_whatever_their_bytes),
      scratch_test(the_file_is_always_whole_and_complete_after_a_wait),
      scratch_test(a_second_runtime_gets_a_file_of_its_own),
      scratch_test(a_forked_child_leaves_its_parents_file_alone),
      scratch_test(a_write_that_fails_ends_the_trace_but_not_the_work),
      scratch_test(a_path_that_cannot_be_written_fails_the_runtime),
      scratch_test(the_main_job_prints_its_table_beside_its_json),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

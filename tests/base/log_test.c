#include "base/log.h"

#include "support/log_record.h"
#include "support/scratch.h"

static void write_each_level(pdrt_log log) {
  for (pdrt_log_level level = PDRT_LOG_OFF; level <= PDRT_LOG_DEBUG; level++) {
    pdrt_log_write(&log, level, "%d", level - PDRT_LOG_OFF);
  }
}

static const char *sent_to_sink(pdrt_log_level level) {
  log_record record = {0};
  write_each_level(pdrt_log_make(level, log_record_append, &record));
  return scratch_text("%s", record.text);
}

static const char *sent_to_stderr(pdrt_log_level level) {
  FILE *real = stderr;
  stderr = fopen(scratch_path("stderr"), "w");
  write_each_level(pdrt_log_make(level, NULL, NULL));
  fclose(stderr);
  stderr = real;
  return scratch_read(scratch_path("stderr"), NULL);
}

static void a_sink_gets_warnings_unless_another_level_is_asked_for(void **state) {
  (void)state;
  assert_string_equal(sent_to_sink(0), "error: 1\nwarning: 2\n");
  assert_string_equal(sent_to_sink(PDRT_LOG_OFF), "");
  assert_string_equal(sent_to_sink(PDRT_LOG_DEBUG), "error: 1\nwarning: 2\ninfo: 3\ndebug: 4\n");
}

static void nothing_is_printed_unasked(void **state) {
  (void)state;
  assert_string_equal(sent_to_stderr(0), "");
  assert_string_equal(sent_to_stderr(PDRT_LOG_ERROR), "pdrt: error: 1\n");
}

static void fail_in_sink(void *user, pdrt_log_level level, const char *message) {
  (void)user, (void)level;
  pdrt_fail(PDRT_IO_ERROR, "cannot store %s", message);
}

static void a_failure_in_the_sink_leaves_the_error_message_alone(void **state) {
  (void)state;
  pdrt_fail(PDRT_NOT_FOUND, "the cause");
  write_each_level(pdrt_log_make(0, fail_in_sink, NULL));
  assert_string_equal(pdrt_last_error(), "the cause");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_sink_gets_warnings_unless_another_level_is_asked_for),
      cmocka_unit_test(nothing_is_printed_unasked),
      cmocka_unit_test(a_failure_in_the_sink_leaves_the_error_message_alone)};
  return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}

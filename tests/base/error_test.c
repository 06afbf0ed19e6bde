#include "base/error.h"

#include <pthread.h>

#include "support/test.h"

static void a_message_may_quote_the_last_and_is_cut_to_fit(void **state) {
  (void)state;
  assert_int_equal((pdrt_fail)(PDRT_IO_ERROR, "inner %d", 7), PDRT_IO_ERROR);
  (pdrt_fail)(PDRT_IO_ERROR, "outer: %s", pdrt_last_error());
  assert_string_equal(pdrt_last_error(), "outer: inner 7");
  (pdrt_fail)(PDRT_IO_ERROR, "%*s", 2 * PDRT_ERROR_CAPACITY, "x");
  assert_int_equal(strlen(pdrt_last_error()), PDRT_ERROR_CAPACITY - 1);
}

static void *fail_elsewhere(void *unused) {
  (pdrt_fail)(PDRT_IO_ERROR, "theirs");
  return unused;
}

static void each_thread_has_its_own_message(void **state) {
  (void)state;
  (pdrt_fail)(PDRT_IO_ERROR, "mine");
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
  pthread_join(thread, NULL);
  assert_string_equal(pdrt_last_error(), "mine");
}

static void every_value_has_a_status_name(void **state) {
  (void)state;
  assert_string_equal(pdrt_status_name(PDRT_NO_DRIVER), "PDRT_NO_DRIVER");
  assert_string_equal(pdrt_status_name((pdrt_status)-1), "an unknown status");
}

typedef struct tagged {
  size_t struct_size, first, second;
} tagged;

enum { OLDER_SIZE = offsetof(tagged, second) };

static void options_of_another_version_are_read_as_far_as_they_are_known(void **state) {
  (void)state;
  tagged out = {9, 9, 9};
  assert_ok(pdrt_options_read("tagged", &(tagged){OLDER_SIZE, 1, 2}, &out, sizeof out));
  assert_true(out.first == 1 && out.second == 0);
  assert_ok(pdrt_options_read("tagged", NULL, &out, sizeof out));
  assert_int_equal(out.first, 0);

  tagged newer = {sizeof newer, 3, 0};
  assert_ok(pdrt_options_read("tagged", &newer, &out, OLDER_SIZE));
  assert_int_equal(out.first, 3);
  newer.second = 1;
  assert_fails(pdrt_options_read("tagged", &newer, &out, OLDER_SIZE), PDRT_UNSUPPORTED, "byte 16");
  newer.struct_size = 0;
  assert_fails(pdrt_options_read("tagged", &newer, &out, sizeof out), PDRT_INVALID_ARGUMENT,
               "sizeof(tagged)");
}

static void results_are_written_only_as_far_as_the_caller_has_room(void **state) {
  (void)state;
  tagged value = {sizeof value, 1, 2};
  tagged older = {OLDER_SIZE, 9, 9};
  assert_ok(pdrt_options_write("tagged", &value, sizeof value, &older));
  assert_true(older.struct_size == OLDER_SIZE && older.first == 1 && older.second == 9);
  tagged newer = {sizeof newer, 9, 9};
  assert_ok(pdrt_options_write("tagged", &value, OLDER_SIZE, &newer));
  assert_true(newer.first == 1 && newer.second == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_message_may_quote_the_last_and_is_cut_to_fit),
      cmocka_unit_test(each_thread_has_its_own_message),
      cmocka_unit_test(every_value_has_a_status_name),
      cmocka_unit_test(options_of_another_version_are_read_as_far_as_they_are_known),
      cmocka_unit_test(results_are_written_only_as_far_as_the_caller_has_room)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

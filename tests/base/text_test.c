#include "base/text.h"

#include <locale.h>

#include "support/comma_locale.h"
#include "support/scratch.h"

static void what_does_not_fit_is_counted_but_not_written(void **state) {
  (void)state;
  char buffer[] = "########";
  pdrt_text text = pdrt_text_start(buffer, 6);
  assert_string_equal(buffer, "");
  pdrt_text_print(&text, "%s", "abc");
  pdrt_text_print(&text, "%d", 1234);
  pdrt_text_print(&text, "more");
  assert_int_equal(text.length, 11);
  assert_memory_equal(buffer, "abc12\0##", 8);

  text = pdrt_text_start(NULL, 100);
  pdrt_text_print(&text, "%d", 1234);
  assert_int_equal(text.length, 4);
}

static void numbers_keep_their_point_and_the_host_its_locale(void **state) {
  (void)state;
  test_use_comma_locale();
  char buffer[8];
  pdrt_text text = pdrt_text_start(buffer, sizeof buffer);
  pdrt_text_print(&text, "%g", 0.5);
  assert_string_equal(buffer, "0.5");
  char *end;
  assert_true(pdrt_text_to_real("0.25,5", &end) == 0.25);
  assert_string_equal(end, ",5");
  assert_string_equal(scratch_text("%g", 0.5), "0,5");
  setlocale(LC_NUMERIC, "C");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_does_not_fit_is_counted_but_not_written),
      scratch_test(numbers_keep_their_point_and_the_host_its_locale)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/comma_locale.h"

#include <locale.h>

#include "support/process.h"
#include "support/scratch.h"

void test_use_comma_locale(void) {
  const char *characters = scratch_write(
      "comma.map", "<code_set_name> COMMA\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
  const char *source = scratch_write(
      "comma.source",
      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  /* It exits with 1 after warning of the categories that are left out. */
  test_output made = test_run((test_command){
      TEST_LIST("localedef", "-c", "-f", characters, "-i", source, scratch_path("locale/comma"))});
  setenv("LOCPATH", scratch_path("locale"), 1);
  const char *name = setlocale(LC_NUMERIC, "comma");
  unsetenv("LOCPATH");
  if (!name) fail_test("localedef made no locale: %s", made.err);
  assert_string_equal(scratch_text("%.1f", 0.5), "0,5");
}

#include "base/parse.h"

#include <pdrt/settings.h>

#include "support/test.h"

static void byte_counts_take_units_and_fractions(void **state) {
  (void)state;
  static const struct {
    const char *text;
    uint64_t bytes;
  } cases[] = {{"0", 0},
               {"4096", 4096},
               {"010", 10},
               {"7B", 7},
               {"3kB", 3000},
               {"3KiB", 3072},
               {"2MB", 2000000},
               {"512MiB", 536870912},
               {"2GB", 2000000000},
               {" 1.5 gib\t", 1610612736},
               {".5KiB", 512},
               {"4.35MB", 4350000},
               {"0.0009kB", 0},
               {"0.99999999999999999999999999GiB", 1073741823},
               {"1TB", 1000000000000},
               {"16777215TiB", 18446742974197923840u},
               {"9007199254740993", 9007199254740993},
               {"18446744073709551615", UINT64_MAX}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    uint64_t bytes = 99;
    assert_ok(pdrt_parse_bytes(cases[i].text, &bytes));
    assert_int_equal(bytes, cases[i].bytes);
  }
}

static void a_bad_byte_count_is_quoted_and_changes_nothing(void **state) {
  (void)state;
  static const char *const cases[] = {"",
                                      " ",
                                      "MiB",
                                      ".GB",
                                      "-1",
                                      "+1",
                                      "1.5",
                                      "1,5GB",
                                      "1e6",
                                      "0x10",
                                      "1G",
                                      "1 000",
                                      "1GiBs",
                                      "1GiB 2",
                                      "1..5GB",
                                      "50%",
                                      "18446744073709551616",
                                      "16777216TiB",
                                      "18446744073709551.616kB"};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    uint64_t bytes = 99;
    assert_fails(pdrt_parse_bytes(cases[i], &bytes), PDRT_INVALID_ARGUMENT, cases[i]);
    assert_int_equal(bytes, 99);
  }
  uint64_t bytes;
  assert_fails(pdrt_parse_bytes(NULL, &bytes), PDRT_INVALID_ARGUMENT, "text is NULL");
}

static void integers_stay_within_their_bounds(void **state) {
  (void)state;
  int64_t value;
  assert_ok(pdrt_parse_integer("-5", -5, 5, &value));
  assert_int_equal(value, -5);
  static const char *const bad[] = {"", "6", "-6", "1x", "1.0"};
  for (size_t i = 0; i < COUNT_OF(bad); i++) {
    assert_fails(pdrt_parse_integer(bad[i], -5, 5, &value), PDRT_INVALID_ARGUMENT, "-5 to 5");
  }
  assert_fails(pdrt_parse_integer("9223372036854775808", 0, INT64_MAX, &value),
               PDRT_INVALID_ARGUMENT, "9223372036854775808");
}

static void a_selector_is_auto_or_a_name_with_an_index(void **state) {
  (void)state;
  pdrt_selector selector;
  assert_ok(pdrt_parse_selector("Auto", &selector));
  assert_true(selector.automatic);
  assert_ok(pdrt_parse_selector("My-NPU_2:13", &selector));
  assert_false(selector.automatic);
  assert_string_equal(selector.name.text, "my-npu_2");
  assert_int_equal(selector.index, 13);
  assert_ok(pdrt_parse_selector("a234567890123456789012345678901", &selector));
  assert_int_equal(selector.index, 0);

  static const char *const bad[] = {"",
                                    ":0",
                                    "a:",
                                    "a:-1",
                                    "a:x",
                                    "a:1:2",
                                    "a:4294967296",
                                    "auto:0",
                                    "a,b",
                                    "../a",
                                    "a2345678901234567890123456789012"};
  for (size_t i = 0; i < COUNT_OF(bad); i++) {
    assert_fails(pdrt_parse_selector(bad[i], &selector), PDRT_INVALID_ARGUMENT, "'");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(byte_counts_take_units_and_fractions),
      cmocka_unit_test(a_bad_byte_count_is_quoted_and_changes_nothing),
      cmocka_unit_test(integers_stay_within_their_bounds),
      cmocka_unit_test(a_selector_is_auto_or_a_name_with_an_index)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

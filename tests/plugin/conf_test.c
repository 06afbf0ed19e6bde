#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/fixture.h"

static void expect_the_usual_meaning(const char *text) {
  assert_ok(start_with(text));
  assert_string_equal(listed_backends(), "npu=7");
  assert_string_equal(backend_at(0).library, scratch_path("my lib.so"));
  assert_string_equal(option_of("npu", "mode"), "Fast#1;a=b");
}

static void expect_saved_forms_to_agree(void) {
  static const char *const forms[] = {
      "[npu]\nlibrary = my lib.so\npriority = 7\nmode = Fast#1;a=b\n",
      "[npu]\nmode=Fast#1;a=b\npriority=+07\nlibrary=my lib.so",
      "\xef\xbb\xbf[npu]\r\nlibrary = my lib.so\r\n\r\npriority = 7\r\nmode = Fast#1;a=b\r\n",
      "[npu]\n\u00a0library =\u00a0my\u00a0lib.so\npriority\u00a0= 7\nmode = Fast#1;a=b\u00a0\n",
      "[npu]\rlibrary = my lib.so\rpriority = 7\rmode = Fast#1;a=b\r",
      "\n  [ NPU ]  \n  Library = my lib.so \n\tPRIORITY\t=\t7\n    mode : Fast#1;a=b\t\n \n",
      "# title\n; more\n[npu] # x\nlibrary = my lib.so ; x\n  # x\npriority = 7 # x\nmode = "
      "Fast#1;a=b",
      "[npu]\nlibrary = \"my lib.so\" # x\npriority = '7'\nmode = \"Fast#1;a=b\"\n",
      "[npu]\nlibrary = my lib.so\npriority = 7\n\xef\xbb\xbf[npu]\npriority = 7\nmode = "
      "Fast#1;a=b\n"};
  scratch_link("my lib.so", FAKE_FILE("sound"));
  for (size_t i = 0; i < COUNT_OF(forms); i++) expect_the_usual_meaning(forms[i]);
  assert_fails(start_with("[npu]\nlibrary\n"), PDRT_SYNTAX_ERROR, ":2: expected");
}

static void a_file_reads_the_same_however_it_was_saved(void **state) {
  (void)state;
  expect_saved_forms_to_agree();
}

/* Only Debian's inih has these variables. */
static void flip_inih_options(void) {
  static const char *const names[] = {"ini_allow_multiline", "ini_allow_bom",
                                      "ini_use_stack",       "ini_allow_inline_comments",
                                      "ini_allow_realloc",   "ini_stop_on_first_error",
                                      "ini_allow_no_value"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    bool *option = dlsym(RTLD_DEFAULT, names[i]);
    if (!option) {
      skip();
      return;
    }
    *option = !*option;
  }
}

static void the_hosts_own_inih_options_change_nothing(void **state) {
  (void)state;
  flip_inih_options();
  expect_saved_forms_to_agree();
  flip_inih_options();
}

static void long_lines_are_kept_whole(void **state) {
  (void)state;
  for (int length = 180; length < 5000; length += length < 210 ? 1 : 4000) {
    const char *value = scratch_text("%0*d", length, 1);
    assert_ok(start_with(scratch_text("#%s\n%smode = %s\nnext = 'a\u00a0; b'\n", value,
                                      FAKE_SECTION("npu", "sound", 1), value)));
    assert_string_equal(option_of("npu", "mode"), value);
    assert_string_equal(option_of("npu", "next"), "a\u00a0; b");
  }
}

static void what_is_ambiguous_fails_with_its_line_and_cause(void **state) {
  (void)state;
  static const struct {
    const char *text, *words;
  } cases[] = {{"My backends\n[a]\nx = 1\n", "plugins.conf:1: expected '[backend]'"},
               {"\r\n\r\nx = 1\r\n", "plugins.conf:3: the key 'x' needs a [backend]"},
               {"[a\nx = 1\n", "plugins.conf:1: expected"},
               {"[a] x = 1\n", "plugins.conf:1: 'x = 1' needs its own line"},
               {"[a]\nx = 1\n  and more\n", "plugins.conf:3: expected"},
               {"[a]\n= 1\n", "plugins.conf:2: expected"},
               {"[a]\nx = 1\nX = 2\n", "plugins.conf:3: [a] already has x = 1"},
               {"[a]\nx = \"1\n", "plugins.conf:2: the quote"},
               {"[a]\nx = \"1\" 2\n", "plugins.conf:2: '2' follows"},
               {"[a]\nlibrary = # none\n", "plugins.conf:2: library needs a path"},
               {"[a]\npriority = high\n", "plugins.conf:2: the priority 'high'"},
               {"[a]\npriority = 2147483648\n", "plugins.conf:2: the priority '2147483648'"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_fails(start_with(cases[i].text), PDRT_SYNTAX_ERROR, cases[i].words);
    assert_null(runtime);
  }
  assert_fails(start_with("[a b]\nx = 1"), PDRT_INVALID_ARGUMENT, "'a b' is not a backend's name");
  assert_fails(start_with("[auto]\nx = 1"), PDRT_INVALID_ARGUMENT, "cannot be named 'auto'");
  assert_fails(start_from(scratch_write_bytes("wide.conf", "\xff\xfe[\0a\0]\0", 8)),
               PDRT_SYNTAX_ERROR, "save it as UTF-8");
}

static void a_named_file_must_be_there_and_be_a_file(void **state) {
  (void)state;
  assert_fails(start_from(scratch_path("none.conf")), PDRT_IO_ERROR,
               "PDRT_PLUGINS_CONF: cannot read");
  assert_fails(start_from(scratch_path("folder/")), PDRT_IO_ERROR, "is not a file");
  assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
  assert_fails(start_from(scratch_path("pipe")), PDRT_IO_ERROR, "is not a file");
  assert_ok(start_from("/dev/null"));
  assert_fails(try_selecting(NULL), PDRT_NO_DEVICE, "no backend is configured");
}

static void drop_ins_add_and_override_in_the_order_of_their_names(void **state) {
  (void)state;
  scratch_write("plugins.conf.d/b.conf", "[old]\npriority = 3\nmode = b\n");
  scratch_write("plugins.conf.d/a.conf", "[old]\nmode = a\n[new]\nlibrary = new.so\npriority = 2");
  scratch_write("plugins.conf.d/C.conf", "[old]\nmode = C\n");
  scratch_write("plugins.conf.d/z.conf.bak", "junk");
  scratch_write("plugins.conf.d/.#z.conf", "junk");
  assert_ok(start_with(FAKE_SECTION("old", "sound", 1) "mode = main\nkept = yes\n"));
  assert_string_equal(listed_backends(), "old=3 new=2");
  assert_string_equal(option_of("old", "mode"), "b");
  assert_string_equal(option_of("old", "kept"), "yes");
  assert_string_equal(backend_at(1).library, scratch_path("plugins.conf.d/new.so"));

  scratch_write("plugins.conf.d/bad.conf", "\njunk");
  assert_fails(start_with(""), PDRT_SYNTAX_ERROR, "plugins.conf.d/bad.conf:2");
}

static void a_relative_conf_outlasts_a_change_of_directory(void **state) {
  (void)state;
  scratch_write("here/my.conf", "[npu]\nlibrary = npu.so\n");
  scratch_link("here/npu.so", FAKE_FILE("sound"));
  assert_int_equal(chdir(scratch_path("here")), 0);
  assert_ok(start_from("my.conf"));
  assert_int_equal(chdir("/"), 0);
  assert_string_equal(selected(NULL), "npu:0");
}

static const char *numbered_lines(const char *start, const char *before, const char *after,
                                  int count) {
  for (int i = 0; i < count; i++) start = scratch_text("%s%s%d%s\n", start, before, i, after);
  return start;
}

static void each_limit_is_reached_and_not_passed(void **state) {
  (void)state;
  assert_ok(start_with(scratch_text("%*s", 1 << 20, "")));
  assert_fails(start_with(scratch_text("%*s", (1 << 20) + 1, "")), PDRT_LIMIT_EXCEEDED, "1048576");
  assert_ok(start_with(numbered_lines("", "[b", "]\nx=1", 256)));
  assert_fails(start_with(numbered_lines("", "[b", "]\nx=1", 257)), PDRT_LIMIT_EXCEEDED,
               "256 backends");
  assert_ok(start_with(numbered_lines("[a]\n", "k", "=1", 256)));
  assert_fails(start_with(numbered_lines("[a]\n", "k", "=1", 257)), PDRT_LIMIT_EXCEEDED,
               "256 keys");
  assert_ok(start_with(scratch_text("[a]\n%063d=1", 0)));
  assert_fails(start_with(scratch_text("[a]\n%064d=1", 0)), PDRT_LIMIT_EXCEEDED, "63 bytes");
  assert_fails(start_with(scratch_text("[a]\nlibrary=%04096d", 0)), PDRT_LIMIT_EXCEEDED,
               "4095 bytes");
  for (int i = 0; i < 256; i++) scratch_write(scratch_text("plugins.conf.d/%d.conf", i), "");
  assert_ok(start_with(""));
  scratch_write("plugins.conf.d/more.conf", "");
  assert_fails(start_with(""), PDRT_LIMIT_EXCEEDED, "too many drop-ins: the limit is 256");
}

static void random_edits_load_or_fail_with_the_files_name(void **state) {
  (void)state;
  static const char alphabet[] = "[]=:#;'\" \t\r\n\xef\xbb\xbfx1";
  uint64_t seed = 1;
  size_t refused = 0;
  enum { ROUNDS = 1000 };
  for (int round = 0; round < ROUNDS; round++) {
    char text[] = "# x\n[a]\nlibrary = 'a.so' ; x\npriority = 12\n\n[b]\nkey: value # x\n";
    for (int edit = 0; edit <= round % 4; edit++) {
      size_t position = test_random_below(&seed, sizeof text - 1);
      text[position] = alphabet[test_random_below(&seed, sizeof alphabet - 1)];
    }
    unlink(scratch_path("plugins.conf"));
    if (start_with(text) == PDRT_OK) continue;
    refused++;
    assert_mentions(pdrt_last_error(), "/plugins.conf:");
  }
  assert_in_range(refused, 1, ROUNDS - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      fixture_test(a_file_reads_the_same_however_it_was_saved),
      fixture_test(the_hosts_own_inih_options_change_nothing),
      fixture_test(long_lines_are_kept_whole),
      fixture_test(what_is_ambiguous_fails_with_its_line_and_cause),
      fixture_test(a_named_file_must_be_there_and_be_a_file),
      fixture_test(drop_ins_add_and_override_in_the_order_of_their_names),
      fixture_test(a_relative_conf_outlasts_a_change_of_directory),
      fixture_test(each_limit_is_reached_and_not_passed),
      fixture_test(random_edits_load_or_fail_with_the_files_name)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <stdio.h>
#include <sys/stat.h>

#include "support/scratch.h"
#include "tools/json.h"

#define HEADER "id,lower,upper,size\n"
#define PLAN(...) test_run((test_command){TEST_LIST(PDRT_COMMAND, "plan", __VA_ARGS__)})

/* Pins leave one plan, so that the whole output is known. */
static const char pinned[] = "id,lower,upper,size,offset\na b,0,3,4,0\nc,3,9,4,\nd,0,9,5,4\n";
static const char planned[] = "id,lower,upper,size,offset\na b,0,3,4,0\nc,3,9,4,0\nd,0,9,5,4\n";

static const char *output_for(const char *input) {
  const char *path = scratch_path("out.csv");
  assert_exits(PLAN("--input", scratch_write("in.csv", input), "--output", path, "--validate"), 0);
  return scratch_read(path, NULL);
}

static json_int_t number_at(json_t *document, const char *path) {
  assert_true(json_is_integer(json_at(document, path)));
  return json_integer_value(json_at(document, path));
}

static void files_as_people_save_them_read_as_the_clean_one(void **state) {
  (void)state;
  const char *inputs[] = {
      pinned,
      "\xef\xbb\xbfid,lower,upper,size,offset\r\na b,0,3,4,0\r\nc,3,9,4,\r\nd,0,9,5,4",
      "id,lower,upper,size,offset\ra b,0,3,4,0\rc,3,9,4\rd,0,9,5,4\r",
      "The \"plan, of size 9\n\n ID ; Lower;UPPER;Size;offset\n a b ;0;3; "
      "4;0\n;;;;\nc;3;9;4;\n\nd;0;9;5;4\n",
      "size\toffset\tnote\tbuffer_id\tbegin\tupper\n4\t0\t\ta "
      "b\t0\t3\n4\t\tx,y\tc\t3\t9\n5\t4\t\td\t0\t9\n",
      "\"buffer\",\"start\",end,size,offset,note\n\"a "
      "b\",0,2,\"4\",0.0,\"x\n\"\"y\"\nc,3,8,4,,,\nd,0,8,5,4.0\n"};
  for (size_t i = 0; i < COUNT_OF(inputs); i++) assert_string_equal(output_for(inputs[i]), planned);
}

static void optional_columns_are_obeyed_and_carried_through(void **state) {
  (void)state;
  assert_string_equal(output_for("id,start,end,size,hint,gaps,alignment\n"
                                 "\"x,\"\"y\",0,9,8,,7-7 2-5@0:3,1\n"
                                 "z,2,5,4,12,,4\n"),
                      "id,lower,upper,size,alignment,hint,gaps,offset\n"
                      "\"x,\"\"y\",0,10,8,1,-1,2-6@0:3 7-8,0\n"
                      "z,2,6,4,4,12,,4\n");
  assert_string_equal(output_for(HEADER), "id,lower,upper,size,offset\n");
}

static void bad_input_gives_the_line_and_cause_and_keeps_the_output(void **state) {
  (void)state;
  const char *cases[][2] = {
      {HEADER "a,0,1,1\n\nb,0,1,-4\n", "line 4: size -4 is negative"},
      {HEADER "a,0,1,99999999999999999999\n", "line 2: size 99999999999999999999 overflows"},
      {HEADER "a,0,1,4611686018427387904\nb,0,1,1\n", "line 3: the sizes so far add up past"},
      {HEADER "\"a\nb\",0,1,1\r\nc,5,4,1\n", "line 4: lower 5 is above upper 4"},
      {HEADER "a,0,1,1\nb,0,1,1\na,1,2,1\n", "line 4: the id 'a' is already on line 2"},
      {"title\nid,lower,size\na,0,1\n", "line 2: the header has no column 'upper'"},
      {HEADER "a,0,1,1\nb,1,2,2\nTotal,1,3,3\n", "line 4: 'Total' looks like the sum"},
      {"", "line 1: there is no header"},
      {"id,lower,upper,end,size\n", "line 1: the header has two columns for 'upper'"},
      {HEADER "a,0,1\n", "line 2: the row has no size"},
      {HEADER "a,0,1,1,024\n", "line 2: the row has 5 fields, but the header has 4"},
      {HEADER "a,0,1,1.000\n", "line 2: size '1.000' is not a whole number"},
      {HEADER "a,0,1,1\n\"b,0,1,1\nc,0,1,1\n", "line 3: a quote is never closed"},
      {"id,start,end,size\na,0,9223372036854775807,1\n",
       "line 2: end 9223372036854775807 overflows"},
      {"id,lower,upper,size,alignment\na,0,1,1,0\n", "line 2: alignment 0 is less than 1"},
      {"id,lower,upper,size,gaps\na,0,9,1,2:3\n", "line 2: the gap '2:3' is not like"},
      {"id,lower,upper,size,gaps\na,0,9,1,2-30\n", "line 2: the gap [2, 30) is not a range"}};
  const char *output = scratch_write("out.csv", "earlier");
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_output run = PLAN(scratch_write("in.csv", cases[i][0]), "--output", output);
    assert_exits(run, 2);
    assert_mentions(run.err, cases[i][1]);
    assert_string_equal(scratch_read(output, NULL), "earlier");
  }
  assert_mentions(PLAN("/dev/zero").err, "not text");
}

/* Input that never ends shows that the refusal does not wait for the rest. */
static void input_past_the_limits_is_refused_at_once(void **state) {
  (void)state;
  const char *cases[][2] = {
      {"yes title", "line 1: there is no header"},
      {"yes | tr -d '\\n'", "line 1: the row is longer than the limit of 16777216 bytes"},
      {"printf '" HEADER "\"'; yes 'a quote that goes on'", "line 2: the row is longer than"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const char *script = scratch_text("(%s) | \"$0\" plan -", cases[i][0]);
    test_output run = test_run((test_command){TEST_LIST("/bin/sh", "-c", script, PDRT_COMMAND)});
    assert_exits(run, 2);
    assert_mentions(run.err, cases[i][1]);
  }
}

static void input_at_the_limits_is_read(void **state) {
  (void)state;
  char title[101] = "";
  memset(title, '\n', 100);
  assert_string_equal(output_for(scratch_text("%s" HEADER "a,0,1,%*d\n", title, (1 << 24) - 7, 4)),
                      "id,lower,upper,size,offset\na,0,1,4,0\n");
}

static void bad_usage_is_refused(void **state) {
  (void)state;
  const char *input = scratch_write("in.csv", pinned);
  const char *flags[] = {"--capacity=-1", "--timeout=5x",     "--timeout=-1s",
                         "--effort=0",    "--validate=maybe", "second.csv"};
  for (size_t i = 0; i < COUNT_OF(flags); i++) assert_exits(PLAN(input, flags[i]), 2);
  assert_exits(PLAN("--validate"), 2);
  assert_exits(PLAN(input, "--timeout=1m30.5s", "--minimize_capacity=true", "--novalidate"), 0);
}

static void an_output_that_cannot_be_written_is_an_error(void **state) {
  (void)state;
  const char *input = scratch_write("in.csv", pinned),
             *output = scratch_write("out.csv", "earlier");
  test_output run = PLAN(input, "--output", scratch_text("%s.absent/out.csv", input));
  assert_exits(run, 2);
  assert_mentions(run.err, "absent/out.csv: No such file");
  assert_exits(PLAN(input, "--output", output, "--svg=/dev/full"), 2);
  /* ThreadSanitizer would meet the limit first, with a file of its own in TMPDIR. */
  const char *limited = "ulimit -f 0; TMPDIR=/dev/null exec \"$0\" plan \"$1\" --output \"$2\"";
  assert_exits(
      test_run((test_command){TEST_LIST("/bin/sh", "-c", limited, PDRT_COMMAND, input, output)}),
      2);
  assert_string_equal(scratch_read(output, NULL), "earlier");
  run = test_run((test_command){TEST_LIST("/bin/ls", "-A"), .directory = scratch_path(".")});
  assert_string_equal(run.out, "in.csv\nout.csv\n");
}

static void an_output_keeps_its_mode_and_its_links(void **state) {
  (void)state;
  const char *input = scratch_write("in.csv", pinned),
             *output = scratch_write("out.csv", "earlier");
  assert_int_equal(chmod(output, 0640), 0);
  assert_exits(PLAN(input, "--output", scratch_link("link.csv", output)), 0);
  assert_string_equal(scratch_read(output, NULL), planned);
  struct stat status;
  assert_int_equal(stat(output, &status), 0);
  assert_int_equal(status.st_mode & 0777, 0640);
  test_output run = PLAN(input, "--output=/dev/stdout");
  assert_mentions(run.out, planned);
  assert_mentions(run.out, "optimal");
}

static void json_gives_height_bound_status_and_time(void **state) {
  (void)state;
  const char *input = scratch_write("in.csv", HEADER "a,0,2,9007199254740993\nb,1,3,2\n");
  json_t *report = json_of(test_run(
      (test_command){TEST_LIST(PDRT_COMMAND, "plan", "--json", "-"), .input_path = input}));
  assert_int_equal(number_at(report, "height"), 9007199254740995);
  assert_int_equal(number_at(report, "lower_bound"), 9007199254740995);
  assert_string_equal(json_text_at(report, "status"), "optimal");
  assert_true(json_is_real(json_at(report, "seconds")));
}

static void no_fit_names_the_moment_and_the_buffers(void **state) {
  (void)state;
  const char *input = scratch_write("in.csv", HEADER "early,0,5,9\nsmall,5,9,500\nbig,7,9,600\n");
  const char *output = scratch_write("out.csv", "earlier");
  test_output run = PLAN(input, "--capacity=1KiB", "--output", output);
  assert_exits(run, 1);
  assert_mentions(run.out, "at time 7, when 2 buffers hold 1100 bytes");
  assert_mentions(run.out, "600 bytes  big (line 4)");
  assert_null(strstr(run.out, "early"));
  assert_string_equal(scratch_read(output, NULL), "earlier");
  json_t *report = json_of(PLAN(input, "--capacity=1KiB", "--json"));
  assert_string_equal(json_text_at(report, "status"), "impossible");
  assert_int_equal(number_at(report, "peak/time"), 7);
  assert_string_equal(json_text_at(report, "peak/buffers/1/id"), "small");

  run = PLAN(scratch_write("in.csv", "id,lower,upper,size,offset\na,0,2,4,0\nb,1,3,4,3\n"));
  assert_exits(run, 1);
  assert_mentions(run.out, "Two pinned buffers overlap");
}

/* Far too many scattered buffers for any search to settle. */
static const char *write_endless_problem(void) {
  const char *path = scratch_path("endless.csv");
  FILE *file = fopen(path, "w");
  if (!file) fail_test("cannot write %s", path);
  fputs("id,lower,upper,size,alignment\n", file);
  uint64_t seed = 1;
  for (int i = 0; i < 600; i++) {
    int lower = (int)test_random_below(&seed, 100), length = 1 + (int)test_random_below(&seed, 50);
    fprintf(file, "%d,%d,%d,%d,%d\n", i, lower, lower + length,
            1 + (int)test_random_below(&seed, 9999), 1 << i % 8);
  }
  fclose(file);
  return path;
}

static void assert_stopped_with_a_plan(test_output run, const char *cause, const char *output) {
  assert_exits(run, 0);
  json_t *report = json_of(run);
  assert_string_equal(json_text_at(report, "stopped_by"), cause);
  assert_string_equal(json_text_at(report, "status"), "fits");
  json_int_t height = number_at(report, "height");
  /* Read back, the offsets are pins, which must not clash. */
  assert_int_equal(number_at(json_of(PLAN(output, "--json")), "height"), height);
  assert_int_equal(remove(output), 0);
}

static void a_search_stops_with_its_best_plan(void **state) {
  (void)state;
  const char *input = write_endless_problem(), *output = scratch_path("out.csv");
  assert_stopped_with_a_plan(PLAN(input, "--json", "--timeout=20ms", "--output", output), "timeout",
                             output);
  assert_stopped_with_a_plan(PLAN(input, "--json", "--effort=1e6", "--output", output), "effort",
                             output);

  /* The signal follows the first line of progress. */
  const char *script =
      "mkfifo progress; (grep -q searching && kill -INT $$; cat) < progress > /dev/null &"
      "exec \"$0\" plan \"$1\" --json --timeout=inf --output \"$2\" 2> progress";
  test_command interrupted = {TEST_LIST("/bin/sh", "-c", script, PDRT_COMMAND, input, output),
                              .directory = scratch_path(".")};
  assert_stopped_with_a_plan(test_run(interrupted), "interrupt", output);
}

static void names_stay_text_in_the_drawing(void **state) {
  (void)state;
  const char *svg = scratch_path("plan.svg");
  assert_exits(PLAN(scratch_write("in.csv", HEADER "<b>&\x01\xff,0,1,4\nc,1,2,2\n"), "--svg", svg),
               0);
  const char *drawing = scratch_read(svg, NULL);
  assert_mentions(drawing, "<title>&#60;b&#62;&#38;\xef\xbf\xbd\xef\xbf\xbd: 4 bytes at 0");
  assert_mentions(drawing,
                  "x=\"800.000\" y=\"460.000\" width=\"700.000\" height=\"380.000\"><title>c:");
  assert_null(strstr(drawing, "<b>"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      scratch_test(files_as_people_save_them_read_as_the_clean_one),
      scratch_test(optional_columns_are_obeyed_and_carried_through),
      scratch_test(bad_input_gives_the_line_and_cause_and_keeps_the_output),
      scratch_test(input_past_the_limits_is_refused_at_once),
      scratch_test(input_at_the_limits_is_read),
      scratch_test(bad_usage_is_refused),
      scratch_test(an_output_that_cannot_be_written_is_an_error),
      scratch_test(an_output_keeps_its_mode_and_its_links),
      scratch_test(json_gives_height_bound_status_and_time),
      scratch_test(no_fit_names_the_moment_and_the_buffers),
      scratch_test(a_search_stops_with_its_best_plan),
      scratch_test(names_stay_text_in_the_drawing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

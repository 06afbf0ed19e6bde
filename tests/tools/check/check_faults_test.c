/* pdrt check against a plugin with one fault at a time. The lazy backend underneath makes a missing
 * wait show every time. */
#include "support/scratch.h"
#include "tools/check/report.h"

#define LAZY LAZY_LIBRARY
#define CPU CPU_LIBRARY

typedef struct fault_case {
  const char *fault, *base;
  const char *rule, *words; /* the rule that must fail, and what its detail must say */
  bool takes_the_time_limit;
} fault_case;

static const fault_case cases[] = {
    {"lacks_copy", CPU, "plugin.load", "copy"},
    {"fails_to_start", CPU, "plugin.load", "the fan is stuck"},
    {"crash_loading", CPU, "plugin.load", "crashed (Aborted) while loading"},
    {"hang_loading", CPU, "plugin.load", " s while loading", true},
    {"crash_unloading", CPU, "plugin.close", "crashed (Aborted) as the process ended"},
    {"hang_unloading", CPU, "plugin.close", " s as the process ended", true},
    {"leaks_device", CPU, "plugin.close", "host->free"},
    {"crash", CPU, "memory.alignment", "crashed (Aborted) in or after allocate"},
    {"exits", CPU, "memory.alignment", "exited with status 0 in or after allocate"},
    {"prints", CPU, "memory.alignment", "printed \"hello \xef\xbf\xbd\"there\"\""},
    {"no_memory_bytes", CPU, "device.describe", "memory_bytes is 0"},
    {"ignores_struct_size", CPU, "device.struct_size", "was written with a struct_size of"},
    {"opens_any_index", CPU, "device.missing", "gave PDRT_OK, not PDRT_NO_DEVICE"},
    {"misaligned", LAZY, "memory.alignment", "not aligned to"},
    {"no_message", CPU, "memory.exhausted", "without a message"},
    {"wrong_status", CPU, "memory.exhausted", "PDRT_DEVICE_ERROR, not PDRT_OUT_OF_MEMORY"},
    {"size_wraps", CPU, "memory.exhausted", "claims to have found"},
    {"copies_too_much", LAZY, "copy.device_to_device", "byte 257 of"},
    {"host_copy_at_once", LAZY, "stream.order_on_host", "before an earlier copy"},
    {"map_fails", LAZY, "range.map", "no page tables"},
    {"hides_host_memory", CPU, "host_memory.streams", "not PDRT_OUT_OF_HOST_MEMORY"},
    {"wait_does_not_wait", LAZY, "stream.wait", "stream_wait returned before"},
    {"wait_does_not_wait", LAZY, "callback.wait", "0 of 1 callbacks"},
    {"callback_early", LAZY, "callback.after_work", "ran before the copies"},
    {"callback_twice", LAZY, "callback.once", "ran 2 times"},
    {"callback_never", LAZY, "callback.once", "ran 0 times"},
    {"callback_never", LAZY, "concurrent.one_stream", "0 of one thread's 1 callbacks"},
    {"event_wait_ignored", LAZY, "event.stream_wait", "ran before the event"},
    {"event_wait_ignored", LAZY, "kernel.order", "came to"},
    {"event_does_not_wait", LAZY, "event.wait", "event_wait returned before"},
    {"records_once", LAZY, "event.record_again", "its first recording"},
    {"query_early", LAZY, "event.query", "reported completion before"},
    {"query_never", CPU, "event.query", "still reports work pending", true},
    {"query_blocks", CPU, "event.query_at_once", "event_query blocked", true},
    {"event_wait_on_host", CPU, "event.stream_wait_at_once", "stream_wait_event blocked", true},
    {"elapsed_in_microseconds", CPU, "event.elapsed", "ms apart"},
    {"adopts_a_stranger", LAZY, "native.adopt", "overtook"},
    {"ignores_thread_count", CPU, "threads.count", "on a stream with"},
    {"guesses_opcodes", CPU, "kernel.newer_opcode", "not PDRT_UNSUPPORTED"},
    {"writes_past_the_end", CPU, "kernel.sizes", "out of bounds: byte 4 of operand 3"},
    {"strides_of_32_bits", CPU, "kernel.far_rows", "row stride of 2^32"},
    {"swaps_key", CPU, "source.random", "random.i32"},
    {"assumes_dense_columns", CPU, "storage.elements", "spread columns"},
    {"floors_for_trunc", CPU, "opcode.f32", "trunc.f32 of -0.5 (0xbf000000) gave -1"},
    {"log2_for_log", CPU, "opcode.f64", "log.f64 of 2 (0x4000000000000000) gave 1"},
    {"contracts", CPU, "opcode.as_written", "also wrong: add.f64"},
    {"resets_float_mode", CPU, "opcode.float_mode", "changed the calling thread's"},
    {"sums_backwards", CPU, "row.reduce", "row_sum.f64.f32"},
    {"sums_backwards", CPU, "row.long_sum", "row_sum.f64.f32"},
    {"ignores_chunk_flag", CPU, "row.chunk_flag", "row_sum.f64"},
    {"ignores_chunk_flag", CPU, "segment.chunk_flag", "segment_sum.f32"},
    {"ignores_fault_word", CPU, "index.load_rows", "the fault word is -1, not 0"},
    {"takes_one_index_more", CPU, "index.load_elements", "load_at"},
    {"takes_one_index_more", CPU, "index.store_rows", "out of bounds"},
    {"takes_one_index_more", CPU, "index.count", "out of bounds"},
    {"splits_the_chain", CPU, "matmul.chain", "k 600"},
    {"reads_c", CPU, "matmul.chain", "nan"},
    {"ignores_batch_stride", CPU, "matmul.batch", "of product 1"},
};

/* `rules` is a list of two, whose second may be NULL. */
static json_t *check_faulty(const char *fault, const char *base, const char *time_limit,
                            const char *const *rules, int exit_status) {
  test_output output = test_run((test_command){
      TEST_LIST(PDRT_COMMAND, "check", "--json", "--plugin", FAULTY_LIBRARY, "--timeout",
                time_limit, rules[0], rules[1]),
      TEST_LIST(scratch_text("FAULTY_FAULT=%s", fault), scratch_text("FAULTY_BASE=%s", base))});
  assert_exits(output, exit_status);
  return json_of(output);
}

/* On a busy machine a short time limit can strike before the fault does, so it grows until the
 * fault is what is reported. */
static json_t *check_within_limit(const char *fault, const char *const *rules, const char *words) {
  json_t *report = NULL;
  for (int tenths = 3; tenths < 100; tenths *= 5) {
    report = check_faulty(fault, CPU, scratch_text("%de-1", tenths), rules, 1);
    if (strcmp(outcome_of(report, rules[0]), "failed") != 0) continue;
    if (strstr(detail_of(report, rules[0]), words)) break;
  }
  return report;
}

static void fault_is_named(void **state) {
  const fault_case *each = *state;
  const char *const *rules = TEST_LIST(each->rule);
  json_t *report = each->takes_the_time_limit
                       ? check_within_limit(each->fault, rules, each->words)
                       : check_faulty(each->fault, each->base, "60", rules, 1);
  assert_true(json_is_false(json_at(report, "conforms")));
  assert_string_equal(outcome_of(report, each->rule), "failed");
  assert_mentions(detail_of(report, each->rule), each->words);
}

static void without_a_fault_the_plugin_passes(void **state) {
  (void)state;
  check_faulty("none", LAZY, "60", TEST_LIST("event", "memory"), 0);
}

static void rules_after_a_crash_still_run(void **state) {
  (void)state;
  json_t *report = check_faulty("crash", CPU, "60", TEST_LIST("memory.separate", "threads.run"), 1);
  assert_string_equal(outcome_of(report, "threads.run"), "passed");
  assert_int_equal(count_of(report, "failed"), 1);
}

static void three_hangs_end_the_check(void **state) {
  (void)state;
  json_t *report =
      check_within_limit("hang", TEST_LIST("memory.alignment", "copy"), "s in or after allocate");
  assert_mentions(detail_of(report, "memory.alignment"), "s in or after allocate");
  assert_int_equal(count_of(report, "failed"), 3);
  assert_string_equal(outcome_of(report, "copy.host_to_host"), "not run");
}

static void an_unsupported_opcode_leaves_the_others_checked(void **state) {
  (void)state;
  json_t *report = check_faulty("lacks_erf", CPU, "60", TEST_LIST("opcode.f32"), 0);
  assert_string_equal(outcome_of(report, "opcode.f32"), "skipped");
  assert_mentions(detail_of(report, "opcode.f32"), "41 of 42 operations passed");
  assert_mentions(detail_of(report, "opcode.f32"), "there is no erf");
}

static void a_missing_driver_is_an_error_and_no_finding(void **state) {
  (void)state;
  json_t *report = check_faulty("no_driver", CPU, "60", TEST_LIST("device"), 1);
  assert_string_equal(json_text_at(report, "error/status"), "PDRT_NO_DRIVER");
  assert_mentions(json_text_at(report, "error/message"), "the driver is on holiday");
}

int main(void) {
  test_clear_settings();
  struct CMUnitTest faults[COUNT_OF(cases)];
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    faults[i] =
        (struct CMUnitTest){cases[i].fault, fault_is_named, .initial_state = (void *)&cases[i]};
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(without_a_fault_the_plugin_passes),
      cmocka_unit_test(rules_after_a_crash_still_run),
      cmocka_unit_test(three_hangs_end_the_check),
      cmocka_unit_test(an_unsupported_opcode_leaves_the_others_checked),
      cmocka_unit_test(a_missing_driver_is_an_error_and_no_finding),
  };
  return cmocka_run_group_tests(faults, scratch_setup, scratch_teardown) +
         cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}

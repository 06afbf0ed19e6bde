#include <stdio.h>

#include "train/fixture.h"

static void one_epoch_of_fashion_mnist_passes_84_percent(void **state) {
  (void)state;
  if (IS_SANITIZED) skip(); /* slow there, and the short runs below reach the same code */
  test_output output = test_run((test_command){TEST_LIST(PDRT_TRAIN, "--json")});
  assert_exits(output, 0);
  json_t *result = json_of(output);
  assert_true(json_real_value(json_at(result, "accuracy")) >= 0.84);
  assert_true(json_real_value(json_at(result, "seconds_per_epoch")) > 0);
  assert_int_equal(json_integer_value(json_at(result, "steps")), 938);
  /* The weights and two moments, and far less than the data set. */
  assert_in_range(json_integer_value(json_at(result, "peak_bytes")), 3 * 4 * 235146, 5 << 20);
  assert_string_equal(output.err, "");
}

static void threads_instruction_sets_and_memory_modes_give_one_hash(void **state) {
  (void)state;
  write_data();
  const char *expected = hash_of(train(NULL, NULL));
  const char *const settings[] = {"PDRT_THREADS=1",    "PDRT_THREADS=2",
                                  "PDRT_THREADS=7",    "PDRT_CPU_ISA=baseline",
                                  "PDRT_CPU_ISA=avx2", "PDRT_CPU_ISA=avx512"};
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    assert_string_equal(hash_of(train(settings[i], NULL)), expected);
  }
  assert_string_equal(hash_of(train(NULL, "--memory=keep")), expected);
  assert_string_equal(hash_of(train(NULL, "--memory=collect")), expected);
  assert_string_equal(hash_of(train("PDRT_COLLECT_THRESHOLD=off", "--memory=collect")), expected);

  const char *const changes[] = {"--seed=1", "--batch=63", "--steps=5", "--epochs=1"};
  for (size_t i = 0; i < COUNT_OF(changes); i++) {
    assert_string_not_equal(hash_of(train(NULL, changes[i])), expected);
  }
}

static void the_modes_are_reported_side_by_side(void **state) {
  (void)state;
  write_data();
  json_t *result = json_of(train(NULL, "--memory=keep"));
  json_int_t keep_peak = json_integer_value(json_at(result, "peak_bytes"));
  json_int_t saving = json_integer_value(json_at(result, "working_bytes/keep")) -
                      json_integer_value(json_at(result, "working_bytes/plan"));
  assert_true(saving > 0);
  assert_int_equal(json_integer_value(json_at(json_of(train(NULL, NULL)), "peak_bytes")),
                   keep_peak - saving);
}

static void uncompressed_files_read_the_same(void **state) {
  (void)state;
  write_data();
  const char *expected = hash_of(train(NULL, NULL));
  idx_contents *images = make_idx(true);
  assert_int_equal(remove(scratch_path("data/train-images-idx3-ubyte.gz")), 0);
  scratch_write_bytes("data/train-images-idx3-ubyte", images->bytes, images->size);
  assert_string_equal(hash_of(train(NULL, NULL)), expected);
}

static void expect_refusal(const char *file, const char *cause) {
  test_output output = train(NULL, NULL);
  assert_exits(output, 2);
  assert_mentions(output.err, file);
  assert_mentions(output.err, cause);
  assert_string_equal(output.out, "");
  write_data();
}

static void a_bad_data_file_is_named_with_its_fault(void **state) {
  (void)state;
  const char *name = "data/t10k-labels-idx1-ubyte.gz";
  expect_refusal("train-images", "dataset-fashion-mnist");

  size_t size;
  char *compressed = scratch_read(scratch_path(name), &size);
  const size_t cuts[] = {0, 5, size / 2, size - 1};
  for (size_t i = 0; i < COUNT_OF(cuts); i++) {
    scratch_write_bytes(name, compressed, cuts[i]);
    expect_refusal(name, "truncated");
  }
  compressed[size - 6] ^= 1;
  scratch_write_bytes(name, compressed, size);
  expect_refusal(name, "incorrect data check");
  scratch_write(name, "<html>Not found</html>");
  expect_refusal(name, "not an IDX file of labels");

  static const struct {
    size_t position;
    uint8_t byte;
    int size_change;
    const char *cause;
  } edits[] = {{0, 0, -1, "truncated"},
               {0, 0, 1, "longer than its header"},
               {7, EXAMPLES - 1, -1, "149 labels"},
               {4, 0x7f, 0, "claims"},
               {20, 10, 0, "label 12 is 10"}};
  for (size_t i = 0; i < COUNT_OF(edits); i++) {
    idx_contents *labels = make_idx(false);
    labels->bytes[edits[i].position] = edits[i].byte;
    write_compressed(name, labels->bytes, labels->size + (size_t)edits[i].size_change);
    expect_refusal(name, edits[i].cause);
  }
}

static void bad_usage_exits_2_and_an_unusable_device_1(void **state) {
  (void)state;
  write_data();
  static const struct {
    const char *setting, *option;
    int exit_status;
    const char *words;
  } cases[] = {{NULL, "--batch=0", 2, "--batch"},
               {NULL, "--epochs=-1", 2, "--epochs"},
               {NULL, "--steps=1.5", 2, "'1.5'"},
               {NULL, "--seed=99999999999999999999", 2, "--seed"},
               {NULL, "--memory=lots", 2, "plan, collect or keep"},
               {"PDRT_THREADS=many", NULL, 2, "PDRT_THREADS"},
               {"PDRT_BACKEND=abacus", NULL, 1, "'abacus' is unknown"},
               {"PDRT_MEMORY_LIMIT=2MiB", NULL, 1, "limit"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_output output = train(cases[i].setting, cases[i].option);
    assert_exits(output, cases[i].exit_status);
    assert_mentions(output.err, cases[i].words);
  }
}

int main(void) {
  test_clear_settings();
  setenv("PDRT_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {
      scratch_test(one_epoch_of_fashion_mnist_passes_84_percent),
      scratch_test(threads_instruction_sets_and_memory_modes_give_one_hash),
      scratch_test(the_modes_are_reported_side_by_side),
      scratch_test(uncompressed_files_read_the_same),
      scratch_test(a_bad_data_file_is_named_with_its_fault),
      scratch_test(bad_usage_exits_2_and_an_unusable_device_1),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

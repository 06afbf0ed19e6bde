/* pdrt-train-mpi compares every rank's weights with rank 0's, and succeeds only if all are equal.
 */
#include <math.h>
#include <signal.h>

#include "train/fixture.h"

#define ON_NOISE PDRT_TRAIN_MPI, "--json", "--data", scratch_path("data")
#define mpirun(...) test_run((test_command){TEST_LIST(MPIRUN, __VA_ARGS__)})

static double accuracy_of(test_output output) {
  assert_exits(output, 0);
  return json_real_value(json_at(json_of(output), "accuracy"));
}

static void one_rank_gives_the_weights_of_pdrt_train(void **state) {
  (void)state;
  write_data();
  const char *expected = hash_of(train(NULL, NULL));
  assert_string_equal(hash_of(mpirun("-n", "1", ON_NOISE, "--steps=4")), expected);
}

static void two_and_four_ranks_reach_the_accuracy_of_one(void **state) {
  (void)state;
  if (IS_SANITIZED) skip(); /* too slow there, and it runs no other code than the rest */
  const char *steps = "--steps=100";
  double alone = accuracy_of(test_run((test_command){TEST_LIST(PDRT_TRAIN, "--json", steps)}));
  assert_true(alone > 0.75);
  assert_true(fabs(accuracy_of(mpirun("-n", "2", PDRT_TRAIN_MPI, "--json", steps)) - alone) <
              0.002);
  assert_true(fabs(accuracy_of(mpirun("-n", "4", PDRT_TRAIN_MPI, "--json", steps)) - alone) <
              0.002);
}

/* The last batch has one example, so all ranks but one have none. */
static void a_number_of_ranks_repeats_its_hash_on_any_mix_of_backends(void **state) {
  (void)state;
  write_data();
#define UNEVENLY ON_NOISE, "--batch=149", "--steps=3"
  const char *const counts[][2] = {{"2", "1"}, {"4", "2"}};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    const char *all = counts[i][0], *half = counts[i][1];
    const char *expected = hash_of(mpirun("-n", all, UNEVENLY));
    test_output mixed = mpirun("-n", half, UNEVENLY, "--memory=collect", ":", "-n", half, "env",
                               "PDRT_BACKEND=lazy", UNEVENLY);
    assert_string_equal(hash_of(mixed), expected);
  }
}

static void expect_failure(test_output output, int exit_status, const char *words) {
  assert_exits(output, exit_status);
  assert_mentions(output.err, words);
  assert_null(strstr(output.out, "weights_hash"));
}

static void ranks_that_differ_or_fail_end_the_job(void **state) {
  (void)state;
  write_data();
  expect_failure(mpirun("-n", "1", ON_NOISE, ":", "-n", "1", ON_NOISE, "--seed=1"), 2,
                 "the same options");
  expect_failure(mpirun("-n", "1", ON_NOISE, ":", "-n", "1", ON_NOISE, "--steps=9"), 2,
                 "rank 1 called all-reduce");
  expect_failure(
      mpirun("-n", "1", ON_NOISE, ":", "-n", "1", ON_NOISE, "--data", scratch_path("no")), 2,
      "on rank 1: cannot open");
}

/* The kernel kills rank 1 after a second of its own CPU time, so in the middle of training. */
static void a_rank_that_dies_ends_the_job(void **state) {
  (void)state;
  write_data();
  const char *endless = "--steps=2000000000";
  expect_failure(mpirun("-n", "1", ON_NOISE, endless, ":", "-n", "1", "sh", "-c",
                        "ulimit -t 1; exec \"$@\"", "sh", ON_NOISE, endless),
                 128 + SIGKILL, "rank 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      scratch_test(one_rank_gives_the_weights_of_pdrt_train),
      scratch_test(two_and_four_ranks_reach_the_accuracy_of_one),
      scratch_test(a_number_of_ranks_repeats_its_hash_on_any_mix_of_backends),
      scratch_test(ranks_that_differ_or_fail_end_the_job),
      scratch_test(a_rank_that_dies_ends_the_job),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "train/fixture.h"

static void training_gives_the_weights_of_the_cpu(void **state) {
  (void)state;
  write_data();
  test_output output = train(NULL, NULL);
  const char *hash = hash_of(output);
  assert_string_equal(json_text_at(json_of(output), "backend"), getenv("PDRT_BACKEND"));
  assert_string_equal(hash, hash_of(train("PDRT_BACKEND=cpu", "--memory=keep")));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      scratch_test(training_gives_the_weights_of_the_cpu),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The main job over the stand-in. */
#include <unistd.h>

#include "support/process.h"
#include "support/scratch.h"

#define HASH_KEY "\"weights_hash\""

static const char program[] = PDRT_TEST_BUILD_DIR "/bin/pdrt-train";

static const char *train_and_hash(const char *const *environment) {
  test_output output =
      test_run((test_command){TEST_LIST(program, "--steps", "3", "--json"), environment});
  assert_exits(output, 0);
  assert_string_equal(output.err, "");
  assert_mentions(output.out, scratch_text("\"%s\"", environment ? "cpu" : getenv("PDRT_BACKEND")));
  const char *hash = strstr(output.out, HASH_KEY);
  assert_non_null(hash);
  return scratch_text("%.*s", (int)strcspn(hash, ",}"), hash);
}

static void three_steps_give_the_weights_of_the_cpu(void **state) {
  (void)state;
  if (access("/usr/share/datasets/fashion-mnist", R_OK) != 0) skip();
  assert_string_equal(train_and_hash(NULL), train_and_hash(TEST_LIST("PDRT_BACKEND=cpu")));
}

int main(void) {
  const struct CMUnitTest tests[] = {scratch_test(three_steps_give_the_weights_of_the_cpu)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Feeds a harness: from libFuzzer, or else with the files given or those of FUZZ_INPUTS. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "support/counting_allocator.h"
#include "support/process.h"
#include "support/scratch.h"

enum { MOST_SECONDS_PER_INPUT = 5 };

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static counting_allocator allocations;
static volatile sig_atomic_t seconds_on_input, seconds_left;

void fuzz_write(const char *path, const char *bytes, size_t size) {
  FILE *file = fopen(path, "w");
  expect(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void expect_refusal(pdrt_status status, const char *words) {
  expect(status != PDRT_OK && status != PDRT_INTERNAL_ERROR && status != PDRT_OUT_OF_HOST_MEMORY);
  expect(*pdrt_last_error() && strstr(pdrt_last_error(), words));
}

/* libFuzzer's own limits are on the wall clock, which a busy machine would trip. These count the
 * processor's time. SIGUSR1 asks libFuzzer to finish. */
static void count_second(int signal) {
  static const char complaint[] = "one input has taken too long\n";
  (void)signal;
  if (++seconds_on_input > MOST_SECONDS_PER_INPUT) {
    (void)!write(STDERR_FILENO, complaint, sizeof complaint - 1);
    abort();
  }
  if (seconds_left && !--seconds_left) raise(SIGUSR1);
}

static void start_clock(void) {
  const char *seconds = getenv("FUZZ_SECONDS");
  seconds_left = seconds ? (sig_atomic_t)strtol(seconds, NULL, 10) : 0;
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_second, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
  (void)count;
  (void)arguments;
  test_clear_settings();
  assert_ok(counting_allocator_install(&allocations));
  expect(scratch_setup(NULL) == 0);
  if (FUZZ_SEARCHES) start_clock();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = calloc(size + 1, 1);
  expect(text);
  seconds_on_input = 0;
  pdrt_fail(PDRT_OK, "%s", "");
  size_t live = allocations.live;
  fuzz_one(memcpy(text, bytes, size), size);
  free(text);
  expect(allocations.live == live);
  return 0;
}

#if !FUZZ_SEARCHES
static void every_input_passes(void **state) {
  for (char **path = *state; *path; path++) {
    size_t size;
    const char *bytes = scratch_read(*path, &size);
    print_message("%s\n", *path);
    LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
  }
}

int main(int count, char **arguments) {
  glob_t inputs;
  expect(glob(FUZZ_INPUTS "/*", 0, NULL, &inputs) == 0);
  LLVMFuzzerInitialize(&count, &arguments);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_prestate(every_input_passes, count > 1 ? arguments + 1 : inputs.gl_pathv)};
  int failures = cmocka_run_group_tests(tests, NULL, scratch_teardown);
  globfree(&inputs);
  return failures;
}
#endif

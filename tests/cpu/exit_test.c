/* Ending the process while the team works. Each scene is a run of this program. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "support/process.h"

static fixture opened;
static atomic_int started, finished, in_regions;
static atomic_bool holding;

static void run_on_two(pdrt_thread_function function) {
  cpu->host_run(opened.device, opened.stream, function, NULL);
}

static void take_a_while(void *user, uint32_t index, uint32_t count) {
  (void)user, (void)index, (void)count;
  started++;
  usleep(50000);
  while (holding) usleep(1000);
  finished++;
}

static void *work(void *unused) {
  run_on_two(take_a_while);
  return unused;
}

static void start_work(void) {
  pthread_t thread;
  fixture_open(&opened, NULL, "2");
  if (pthread_create(&thread, NULL, work, NULL) != 0) exit(1);
  pthread_detach(thread);
  while (started < 2) usleep(1000);
}

static void print_finished(void) {
  printf("%d finished", finished);
}

static void end_during_a_region(void) {
  atexit(print_finished);
  start_work();
}

static void note_region(void *user, uint32_t index, uint32_t count) {
  (void)user, (void)index, (void)count;
  in_regions += omp_in_parallel() != 0;
  finished++;
}

static void *work_briefly(void *unused) {
  run_on_two(note_region);
  return unused;
}

static void work_late(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work_briefly, NULL) == 0) pthread_join(thread, NULL);
  printf("%d finished, %d in regions; ", finished, in_regions);
  work_briefly(NULL);
  printf("%d finished, %d in regions", finished, in_regions);
}

static void end_before_more_work(void) {
  atexit(work_late);
  fixture_open(&opened, NULL, "2");
}

static void exit_on_the_second_thread(void *user, uint32_t index, uint32_t count) {
  (void)user, (void)count;
  if (index == 0) {
    started++;
    for (;;) pause();
  }
  while (!started) usleep(1000);
  exit(printf("ended") < 0);
}

static void end_inside_a_region(void) {
  fixture_open(&opened, NULL, "2");
  run_on_two(exit_on_the_second_thread);
}

static void leave_at_once(void) {
  _exit(7);
}

/* The child skips OpenMP's own handlers, and a sanitizer's. */
static void end_a_child_during_a_region(void) {
  holding = true;
  atexit(leave_at_once);
  start_work();
  pid_t child = fork();
  if (child == 0) exit(0);
  int status = 0;
  waitpid(child, &status, 0);
  printf("child gave %d", WEXITSTATUS(status));
  _exit(fflush(stdout));
}

static void assert_scene_prints(const char *scene, const char *expected) {
  test_output output = test_run((test_command){TEST_LIST("/proc/self/exe", scene)});
  assert_exits(output, 0);
  assert_string_equal(output.out, expected);
}

static void exit_waits_for_a_region(void **state) {
  (void)state;
  assert_scene_prints("during", "2 finished");
}

static void only_the_ending_thread_starts_later_regions(void **state) {
  (void)state;
  assert_scene_prints("before", "2 finished, 0 in regions; 4 finished, 2 in regions");
}

static void a_thread_of_the_team_may_exit(void **state) {
  (void)state;
  assert_scene_prints("inside", "ended");
}

static void a_child_does_not_wait_for_its_parents_region(void **state) {
  (void)state;
  assert_scene_prints("child", "child gave 7");
}

int main(int count, char **arguments) {
  if (count > 1) {
    if (strcmp(arguments[1], "during") == 0) end_during_a_region();
    if (strcmp(arguments[1], "before") == 0) end_before_more_work();
    if (strcmp(arguments[1], "inside") == 0) end_inside_a_region();
    if (strcmp(arguments[1], "child") == 0) end_a_child_during_a_region();
    return 0;
  }
  test_let_programs_leave_threads();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(exit_waits_for_a_region),
      cmocka_unit_test(only_the_ending_thread_starts_later_regions),
      cmocka_unit_test(a_thread_of_the_team_may_exit),
      cmocka_unit_test(a_child_does_not_wait_for_its_parents_region),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

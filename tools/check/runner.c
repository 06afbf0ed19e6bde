#include "runner.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

#define POLL_SECONDS 0.002
/* Each hang costs the whole time limit. */
#define MAX_HANGS 3

typedef struct runner {
  const check_plan *plan;
  check_board *board;
  check_reporter report;
  void *user;
  size_t reported;
  unsigned hangs;
} runner;

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static void report_until(runner *run, size_t end) {
  for (; run->reported < end && run->reported < run->plan->rule_count; run->reported++) {
    check_identity identity = run->board->identity;
    check_verdict verdict = run->board->verdicts[run->reported];
    TERMINATE(identity.backend);
    TERMINATE(identity.info.name);
    TERMINATE(identity.info.architecture);
    TERMINATE(verdict.detail);
    if ((unsigned)verdict.outcome > CHECK_FAILED) verdict.outcome = CHECK_FAILED;
    run->report(run->user, &identity, run->plan->rules[run->reported], &verdict);
  }
}

/* Waits for the child's end, and returns false if it had to be killed for making no progress. The
 * last verdict is held back, since the way that the child ends may change it. */
static bool watch(runner *run, pid_t child, int *out_status) {
  const check_board *board = run->board;
  size_t progress = 0;
  double idle_since = seconds_now();
  while (waitpid(child, out_status, WNOHANG) == 0) {
    size_t current = board->current;
    if (board->loaded && current < run->plan->rule_count) report_until(run, current);
    if (board->calls + current != progress) {
      progress = board->calls + current;
      idle_since = seconds_now();
    } else if (seconds_now() - idle_since > run->plan->time_limit) {
      kill(child, SIGKILL);
      waitpid(child, out_status, 0);
      return false;
    }
    sleep_seconds(POLL_SECONDS);
  }
  return true;
}

/* Fails the rule that a child was in when it ended without a verdict. */
static void blame(runner *run, bool hung, int status) {
  check_board *board = run->board;
  size_t last = run->plan->rule_count - 1;
  size_t rule = board->current < last ? board->current : last;
  char event[64];
  if (hung) {
    snprintf(event, sizeof event, "hung for %g s", run->plan->time_limit);
    run->hangs++;
  } else if (WIFSIGNALED(status)) {
    snprintf(event, sizeof event, "crashed (%s)", strsignal(WTERMSIG(status)));
  } else {
    snprintf(event, sizeof event, "exited with status %d", WEXITSTATUS(status));
  }

  const char *entry = entry_name(board->last_entry);
  const char *when = entry ? "in or after " : "between calls";
  if (!board->loaded) when = entry ? "while loading, in or after " : "while loading";
  if (board->current > last) when = "as the process ended";
  check_verdict *verdict = &board->verdicts[rule];
  verdict->outcome = CHECK_FAILED;
  snprintf(verdict->detail, sizeof verdict->detail, "the plugin %s %s%s", event, when,
           entry ? entry : "");
  board->current = rule + 1;
}

static pdrt_status run_child(runner *run) {
  check_board *board = run->board;
  size_t first = board->current;
  board->loaded = false;
  board->last_entry = 0;
  fflush(NULL);
  pid_t child = fork();
  if (child < 0) {
    return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "cannot start a process: %s", strerror(errno));
  }
  if (child == 0) child_main(run->plan, board);

  int status = 0;
  bool hung = !watch(run, child, &status);
  int code = !hung && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  bool finished = code == 0 && board->current == run->plan->rule_count;
  bool stopped = code == BOARD_STOPPED && board->current > first;
  if (!finished && !stopped) blame(run, hung, status);
  return PDRT_OK;
}

/* A damaged plugin, or a device that fails to start, is a finding. These leave nothing to check. */
static bool is_absence(pdrt_status status) {
  return status == PDRT_NOT_FOUND || status == PDRT_NOT_INSTALLED || status == PDRT_NO_DRIVER ||
         status == PDRT_NO_DEVICE || status == PDRT_INVALID_ARGUMENT ||
         status == PDRT_SYNTAX_ERROR || status == PDRT_IO_ERROR || status == PDRT_LIMIT_EXCEEDED;
}

static pdrt_status run_children(runner *run) {
  check_board *board = run->board;
  do {
    PDRT_TRY(run_child(run));
    if (run->reported == 0 && is_absence(board->identity.load_status)) {
      TERMINATE(board->verdicts[0].detail);
      return pdrt_fail(board->identity.load_status, "%s", board->verdicts[0].detail);
    }
    report_until(run, board->current);
  } while (board->loaded && board->current < run->plan->rule_count && run->hangs < MAX_HANGS);
  report_until(run, run->plan->rule_count);
  return PDRT_OK;
}

pdrt_status check_run(const check_plan *plan, check_reporter report, void *user) {
  /* One verdict to spare, for a thread that stops the child after the last rule. */
  size_t bytes = sizeof(check_board) + (plan->rule_count + 1) * sizeof(check_verdict);
  check_board *board = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (board == MAP_FAILED) {
    return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "cannot share %zu bytes: %s", bytes, strerror(errno));
  }
  signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the children's statuses */
  pdrt_status status = run_children(&(runner){plan, board, report, user});
  munmap(board, bytes);
  return status;
}

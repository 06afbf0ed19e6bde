#include "child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "command.h"

const check_rule load_rule = {"plugin.load", "The plugin loads, and its device opens"};

/* Standard output belongs to the report, so whatever the plugin prints there is caught. */
static void isolate(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  int caught = memfd_create("standard output", MFD_CLOEXEC);
  REQUIRE(caught >= 0 && dup2(caught, STDOUT_FILENO) >= 0,
          "the check itself could not redirect standard output");
  if (caught != STDOUT_FILENO) close(caught);
}

static void expect_silence(void) {
  char printed[100] = "";
  fflush(stdout);
  ssize_t length = pread(STDOUT_FILENO, printed, sizeof printed - 1, 0);
  REQUIRE(length <= 0, "the plugin printed \"%.*s\"", (int)strcspn(printed, "\n"), printed);
}

static pdrt_status load(const check_plan *plan, pdrt_runtime *runtime, check_probe *probe,
                        check_identity *identity) {
  const char *name = NULL;
  probe->index = plan->device;
  if (plan->plugin) {
    PDRT_TRY(pdrt_runtime_add_plugin(runtime, NULL, plan->plugin, 0, &name));
  } else {
    PDRT_TRY(pdrt_runtime_select(runtime, plan->selector, &name, &probe->index));
  }
  snprintf(identity->backend, sizeof identity->backend, "%s", name);
  identity->index = probe->index;

  const pdrt_backend *table = NULL;
  const pdrt_backend_host *host = NULL;
  PDRT_TRY(pdrt_runtime_backend_table(runtime, name, &table, &host));
  probe->table = *table;
  probe->host = lent_host_make(host);
  probe->info.struct_size = sizeof probe->info;
  probe_note_call(ENTRY(device_describe));
  PDRT_TRY(pdrt_runtime_describe_device(runtime, name, probe->index, &probe->info));
  identity->info = probe->info;
  return probe_open(probe);
}

/* A rule sees the same numbers whichever rules ran before it. */
static uint64_t seed_of(const char *name) {
  uint64_t seed = 0;
  for (; *name; name++) seed = random_next(&seed) + (unsigned char)*name;
  return seed;
}

static void run_rule(const check_rule *rule, check_probe *probe) {
  const char *missing = missing_part(probe, rule->needs);
  if (missing) {
    char detail[100];
    snprintf(detail, sizeof detail, "the device has no %s", missing);
    board_conclude(CHECK_SKIPPED, detail);
    return;
  }
  probe->random = seed_of(rule->name);
  rule->run(probe);
  probe_release_all(probe);
  expect_silence();
  board_conclude(CHECK_PASSED, "");
}

void child_main(const check_plan *plan, check_board *board) {
  board_attach(board);
  isolate();
  check_probe probe = {.patience = plan->time_limit / 2};
  pdrt_runtime *runtime = NULL;
  pdrt_status status = command_create_runtime(NULL, 0, &runtime);
  if (status == PDRT_OK) status = load(plan, runtime, &probe, &board->identity);
  board->identity.load_status = status;
  REQUIRE(status == PDRT_OK, "%s", pdrt_last_error());
  expect_silence();
  board->loaded = true;
  if (board->current == 0) board_conclude(CHECK_PASSED, "");

  while (board->current < plan->rule_count) run_rule(plan->rules[board->current], &probe);
  pdrt_runtime_release(runtime);
  /* The plugin's destructors and the sanitizers have their say in the last rule. */
  exit(EXIT_SUCCESS);
}

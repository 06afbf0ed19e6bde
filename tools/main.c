/* The pdrt command: finds the subcommand and hands it the rest of the line. */
#include <stdio.h>
#include <string.h>

#include "command.h"

typedef struct subcommand {
  const char *name;
  const char *summary;
  int (*run)(int argc, char **argv);
} subcommand;

static const subcommand subcommands[] = {
    {"info", "List the backends, their devices and the settings in force", command_info},
    {"plan", "Give buffers their offsets in one arena, as low as possible", command_plan},
    {"replay", "Run a log of allocations through the allocator", command_replay},
    {"check", "Check a backend against the rules of the plugin ABI", command_check},
};

enum { SUBCOMMAND_COUNT = sizeof subcommands / sizeof subcommands[0] };

typedef struct invocation {
  const subcommand *chosen;
  int position; /* of its name in argv */
} invocation;

static const subcommand *find_subcommand(const char *name) {
  for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
    if (strcmp(subcommands[i].name, name) == 0) return &subcommands[i];
  }
  return NULL;
}

static error_t parse_argument(int key, char *argument, struct argp_state *state) {
  invocation *call = state->input;
  if (key == ARGP_KEY_NO_ARGS) argp_error(state, "a command is needed, such as 'info'");
  if (key != ARGP_KEY_ARG) return ARGP_ERR_UNKNOWN;
  call->chosen = find_subcommand(argument);
  if (!call->chosen) argp_error(state, "there is no command '%s'", argument);
  call->position = state->next - 1;
  state->next = state->argc;
  return 0;
}

static invocation parse_invocation(int argc, char **argv) {
  struct argp_option help[SUBCOMMAND_COUNT + 3] = {{.doc = "Commands:", .group = 1}};
  for (size_t i = 0; i < SUBCOMMAND_COUNT; i++) {
    help[i + 1] = (struct argp_option){.name = subcommands[i].name,
                                       .flags = OPTION_DOC | OPTION_NO_USAGE,
                                       .doc = subcommands[i].summary};
  }
  help[SUBCOMMAND_COUNT + 1] = (struct argp_option){.doc = "Options:", .group = -1};
  const struct argp parser = {
      help, parse_argument, "COMMAND [ARGUMENT...]",
      "Inspect and exercise the pdrt runtime.\v"
      "Each command has its own --help. The exit status is 0 when done, 1 when the answer is no (a "
      "failed check, no fit, no device), and 2 for bad usage or input."};
  invocation call = {0};
  command_parse(&parser, ARGP_IN_ORDER, argc, argv, &call);
  return call;
}

static void print_version(FILE *stream, struct argp_state *state) {
  (void)state;
  fprintf(stream, "pdrt %s\n", pdrt_version());
}

int main(int argc, char **argv) {
  command_start();
  argp_program_version_hook = print_version;
  static char title[32] = "pdrt";
  argv[0] = title;
  invocation call = parse_invocation(argc, argv);
  snprintf(title, sizeof title, "pdrt %s", call.chosen->name);
  argv[call.position] = title;
  return call.chosen->run(argc - call.position, argv + call.position);
}

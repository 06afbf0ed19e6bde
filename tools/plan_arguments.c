#include "plan_arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

enum {
  INPUT = 256,
  OUTPUT,
  CAPACITY,
  TIMEOUT,
  EFFORT,
  SVG,
  VALIDATE,
  NO_VALIDATE,
  MINIMIZE,
  NO_MINIMIZE
};

static const struct argp_option options[] = {
    {"input", INPUT, "FILE", 0, "The buffers, as CSV; - is standard input"},
    {"output", OUTPUT, "FILE", 0, "Write them again with their offsets, if they fit"},
    {"capacity", CAPACITY, "BYTES", 0, "Stop at the first plan this low, such as 1048576 or 1MiB"},
    {"minimize_capacity", MINIMIZE, "BOOL", OPTION_ARG_OPTIONAL, "Go on lowering a plan that fits"},
    {"minimize-capacity", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN},
    {"nominimize_capacity", NO_MINIMIZE, NULL, OPTION_HIDDEN},
    {"timeout", TIMEOUT, "TIME", 0,
     "Search for at most this long, such as 40s, 500ms, 1m30s or inf"},
    {"effort", EFFORT, "STEPS", 0,
     "Search for at most this many steps, such as 1e9; unlike a timeout, it gives the same plan "
     "every time"},
    {"validate", VALIDATE, "BOOL", OPTION_ARG_OPTIONAL, "Check the plan once more, and say so"},
    {"novalidate", NO_VALIDATE, NULL, OPTION_HIDDEN},
    {"svg", SVG, "FILE", 0, "Draw the plan, time against address"},
    {0}};

static size_t index_among(const char *const *words, size_t count, const char *text, size_t length) {
  size_t i = 0;
  while (i < count && (strlen(words[i]) != length || strncasecmp(words[i], text, length) != 0)) i++;
  return i;
}

static bool parse_switch(const char *text, const struct argp_state *state) {
  static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "f", "t", "n", "y"};
  enum { COUNT = sizeof words / sizeof words[0] };
  if (!text) return true;
  size_t index = index_among(words, COUNT, text, strlen(text));
  if (index == COUNT) argp_error(state, "'%s' is neither true nor false", text);
  return index % 2;
}

/* Numbers with units, or one number of seconds. Gives -1 for anything else. */
static double parse_duration(const char *text) {
  static const char *const units[] = {"ns", "us", "ms", "s", "m", "h"};
  static const double seconds[] = {1e-9, 1e-6, 1e-3, 1, 60, 3600};
  enum { COUNT = sizeof units / sizeof units[0] };
  double total = 0;
  const char *next = text;
  do {
    char *unit;
    double amount = strtod(next, &unit);
    if (unit == next || !(amount >= 0)) return -1;
    if (next == text && !*unit) return amount;
    for (next = unit; isalpha((unsigned char)*next);) next++;
    size_t index = index_among(units, COUNT, unit, (size_t)(next - unit));
    if (index == COUNT) return -1;
    total += amount * seconds[index];
  } while (*next);
  return total;
}

static uint64_t parse_effort(const char *text, const struct argp_state *state) {
  char *end;
  double steps = strtod(text, &end);
  if (!*end && steps >= 1) return steps < 0x1p64 ? (uint64_t)steps : PDRT_PACKING_UNLIMITED;
  argp_error(state, "--effort: '%s' is not a number of at least 1", text);
  return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  plan_arguments *arguments = state->input;
  switch (key) {
    case INPUT:
    case ARGP_KEY_ARG:
      if (arguments->input) {
        argp_error(state, "there are two inputs, '%s' and '%s'", arguments->input, text);
      }
      arguments->input = text;
      return 0;
    case OUTPUT:
      arguments->output = text;
      return 0;
    case SVG:
      arguments->svg = text;
      return 0;
    case CAPACITY:
      arguments->capacity = command_parse_bytes("--capacity", text, state);
      return 0;
    case EFFORT:
      arguments->effort = parse_effort(text, state);
      return 0;
    case TIMEOUT:
      arguments->timeout = parse_duration(text);
      if (arguments->timeout < 0) {
        argp_error(state, "--timeout: '%s' is not a time such as 40s", text);
      }
      return 0;
    case VALIDATE:
    case NO_VALIDATE:
      arguments->validate = key == VALIDATE && parse_switch(text, state);
      return 0;
    case MINIMIZE:
    case NO_MINIMIZE:
      arguments->minimize = key == MINIMIZE && parse_switch(text, state);
      return 0;
    case ARGP_KEY_END:
      if (!arguments->input) argp_error(state, "an input is needed, such as --input=buffers.csv");
      if (arguments->svg && arguments->output && strcmp(arguments->svg, arguments->output) == 0) {
        argp_error(state, "--output and --svg are both '%s'", arguments->svg);
      }
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

plan_arguments plan_arguments_parse(int argc, char **argv) {
  static const struct argp parser = {
      options, parse_option, "[FILE]",
      "Give buffers with known lifetimes their offsets in one arena, as low as possible.\v"
      "The input has the columns id, lower, upper and size, for a buffer that is live from lower "
      "until just before upper; alignment, offset, hint and gaps are optional.\n\n"
      "With --capacity the search goes on until a plan fits or none can. Minimising stops after "
      "about two seconds' effort, unless --timeout or --effort is given. Ctrl-C stops either with "
      "the best plan so far.\n\n"
      "The exit status is 1 if no plan fits, and 2 for bad usage or input."};
  plan_arguments arguments = {.timeout = -1};
  command_parse(&parser, 0, argc, argv, &arguments);
  return arguments;
}

#include "options.h"

#include <argp.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_DATA "/usr/share/datasets/fashion-mnist"

const char *const memory_mode_names[] = {
    [PDRT_MODE_PLAN] = "plan", [PDRT_MODE_COLLECT] = "collect", [PDRT_MODE_KEEP] = "keep"};

enum { DATA = 256, EPOCHS, STEPS, BATCH, SEED, MEMORY, PROFILE, JSON };

static const struct argp_option table[] = {
    {"data", DATA, "DIR", 0, "The folder of the IDX files (default: " DEFAULT_DATA ")"},
    {"epochs", EPOCHS, "N", 0, "Passes over the training set (default: 1, or what --steps needs)"},
    {"steps", STEPS, "N", 0, "Stop after this many batches"},
    {"batch", BATCH, "N", 0, "Examples in a batch (default: 64)"},
    {"seed", SEED, "N", 0, "For the first weights and the shuffles (default: 0)"},
    {"memory", MEMORY, "MODE", 0, "plan (the default), collect or keep"},
    {"profile", PROFILE, NULL, 0, "Print what each operation cost (with --json, to stderr)"},
    {"json", JSON, NULL, 0, "Print the result as JSON"},
    {0}};

static uint64_t parse_count(struct argp_state *state, const char *name, const char *text,
                            uint64_t least, uint64_t most) {
  errno = 0;
  uint64_t value = strtoull(text, NULL, 10);
  if (errno || !*text || text[strspn(text, "0123456789")] || value < least || value > most) {
    argp_error(state, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
               least, most, text);
  }
  return value;
}

static pdrt_memory_mode parse_mode(struct argp_state *state, const char *text) {
  for (pdrt_memory_mode mode = PDRT_MODE_PLAN; mode <= PDRT_MODE_KEEP; mode++) {
    if (strcmp(text, memory_mode_names[mode]) == 0) return mode;
  }
  argp_error(state, "--memory takes plan, collect or keep, not '%s'", text);
  return PDRT_MODE_PLAN;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  options *result = state->input;
  /* clang-format off */
  switch (key) {
    case DATA: result->data = text; break;
    case EPOCHS: result->epochs = parse_count(state, "epochs", text, 1, INT32_MAX); break;
    case STEPS: result->steps = parse_count(state, "steps", text, 1, INT32_MAX); break;
    case BATCH: result->batch = parse_count(state, "batch", text, 1, INT32_MAX); break;
    case SEED: result->seed = parse_count(state, "seed", text, 0, UINT64_MAX); break;
    case MEMORY: result->memory = parse_mode(state, text); break;
    case PROFILE: result->profile = true; break;
    case JSON: result->json = true; break;
    default: return ARGP_ERR_UNKNOWN;
  }
  /* clang-format on */
  return 0;
}

options options_parse(int argc, char **argv) {
  static const struct argp parser = {table, parse_option, NULL,
                                     "Trains a 784-256-128-10 network on Fashion-MNIST, on the "
                                     "device that PDRT_BACKEND names."};
  options result = {DEFAULT_DATA, .epochs = NO_LIMIT, .steps = NO_LIMIT, .batch = 64};
  argp_err_exit_status = 2;
  argp_parse(&parser, argc, argv, 0, NULL, &result);
  if (result.epochs == NO_LIMIT && result.steps == NO_LIMIT) result.epochs = 1;
  return result;
}

/* pdrt check: the command line and the report. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "runner.h"

#define DEFAULT_TIME_LIMIT 60
#define NAME_WIDTH 26

enum { OPTION_PLUGIN = 256, OPTION_DEVICE, OPTION_BACKEND, OPTION_LIST, OPTION_TIMEOUT };

typedef struct check_request {
  check_plan plan;
  bool list;
  bool has_device;
  char **patterns;
  int pattern_count;
} check_request;

typedef struct check_report {
  check_identity identity;
  size_t counts[CHECK_FAILED + 1];
  json_t *rules; /* NULL for a report in text */
} check_report;

static const char *const outcome_names[] = {"not run", "passed", "skipped", "failed"};

static bool names_a_rule(const char *pattern) {
  for (size_t i = 0; rule_at(i); i++) {
    if (rule_matches(rule_at(i), pattern)) return true;
  }
  return false;
}

static void check_usage(const check_request *request, struct argp_state *state) {
  if (request->plan.plugin && request->plan.selector) {
    argp_error(state, "give --plugin or --backend, not both");
  }
  if (request->has_device && !request->plan.plugin) {
    argp_error(state, "--device goes with --plugin; otherwise use --backend NAME:INDEX");
  }
  for (int i = 0; i < request->pattern_count; i++) {
    if (!names_a_rule(request->patterns[i])) {
      argp_error(state, "there is no rule or topic '%s'; --list shows them", request->patterns[i]);
    }
  }
}

static uint32_t parse_device(const char *text, struct argp_state *state) {
  char *end = NULL;
  unsigned long long index = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)*text) || *end || index > UINT32_MAX) {
    argp_error(state, "--device needs a device's index, not '%s'", text);
  }
  return (uint32_t)index;
}

static double parse_time_limit(const char *text, struct argp_state *state) {
  char *end = NULL;
  double seconds = strtod(text, &end);
  if (*end || !(seconds > 0)) argp_error(state, "--timeout needs seconds above 0, not '%s'", text);
  return seconds;
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
  check_request *request = state->input;
  switch (key) {
    case OPTION_PLUGIN:
      request->plan.plugin = argument;
      return 0;
    case OPTION_DEVICE:
      request->plan.device = parse_device(argument, state);
      request->has_device = true;
      return 0;
    case OPTION_BACKEND:
      request->plan.selector = argument;
      return 0;
    case OPTION_LIST:
      request->list = true;
      return 0;
    case OPTION_TIMEOUT:
      request->plan.time_limit = parse_time_limit(argument, state);
      return 0;
    case ARGP_KEY_ARGS:
      request->patterns = state->argv + state->next;
      request->pattern_count = state->argc - state->next;
      return 0;
    case ARGP_KEY_SUCCESS:
      check_usage(request, state);
      return 0;
    default:
      return ARGP_ERR_UNKNOWN;
  }
}

static check_request parse_request(int argc, char **argv) {
  static const struct argp_option options[] = {
      {"backend", OPTION_BACKEND, "NAME[:INDEX]", 0, "Check this device, not PDRT_BACKEND's"},
      {"plugin", OPTION_PLUGIN, "FILE", 0, "Check this plugin, which need not be installed"},
      {"device", OPTION_DEVICE, "INDEX", 0, "Which of the plugin's devices (default 0)"},
      {"list", OPTION_LIST, NULL, 0, "List the rules, and run none"},
      {"timeout", OPTION_TIMEOUT, "SECONDS", 0,
       "How long one call may take before it counts as a hang (default 60)"},
      {0}};
  static const struct argp parser = {
      options, parse_option, "[RULE|TOPIC...]",
      "Check a backend against the rules of the plugin ABI and the kernel IR.\v"
      "Without arguments every rule runs. A topic is the part of a rule's name before the dot. "
      "Rules for parts that the backend lacks are skipped. The exit status is 0 if no rule is "
      "broken, 1 if one is or there is no device, and 2 for bad usage."};
  check_request request = {.plan.time_limit = DEFAULT_TIME_LIMIT};
  command_parse(&parser, 0, argc, argv, &request);
  return request;
}

static bool is_chosen(const check_request *request, const check_rule *rule) {
  if (!request->list && (rule == &load_rule || rule == &close_rule)) return true;
  for (int i = 0; i < request->pattern_count; i++) {
    if (rule_matches(rule, request->patterns[i])) return true;
  }
  return request->pattern_count == 0;
}

static json_t *rule_json(const check_rule *rule) {
  return json_pack("{s:s, s:s}", "name", rule->name, "statement", rule->statement);
}

static int list_rules(const check_plan *plan) {
  if (!command_wants_json()) {
    for (size_t i = 0; i < plan->rule_count; i++) {
      printf("%-*s %s\n", NAME_WIDTH, plan->rules[i]->name, plan->rules[i]->statement);
    }
    return COMMAND_DONE;
  }
  json_t *rules = json_array();
  for (size_t i = 0; i < plan->rule_count; i++) {
    json_array_append_new(rules, rule_json(plan->rules[i]));
  }
  return command_print_json(json_pack("{s:o}", "rules", rules), COMMAND_DONE);
}

static void print_verdict(const check_identity *identity, const check_rule *rule,
                          const check_verdict *verdict) {
  if (rule == &load_rule && verdict->outcome == CHECK_PASSED) {
    printf("Checking %s:%u, %s\n", identity->backend, identity->index, identity->info.name);
  }
  if (verdict->outcome == CHECK_FAILED) {
    printf("FAILED   %-*s %s\n         %s\n", NAME_WIDTH, rule->name, rule->statement,
           verdict->detail);
  } else if (verdict->outcome != CHECK_NOT_RUN) {
    printf("%-8s %-*s %s\n", outcome_names[verdict->outcome], NAME_WIDTH, rule->name,
           verdict->outcome == CHECK_SKIPPED ? verdict->detail : rule->statement);
  }
  fflush(stdout);
}

static void record(void *user, const check_identity *identity, const check_rule *rule,
                   const check_verdict *verdict) {
  check_report *report = user;
  report->identity = *identity;
  report->counts[verdict->outcome]++;
  if (!report->rules) {
    print_verdict(identity, rule, verdict);
    return;
  }
  json_t *entry = rule_json(rule);
  json_object_set_new(entry, "outcome", json_string(outcome_names[verdict->outcome]));
  json_object_set_new(entry, "detail",
                      command_json_text(*verdict->detail ? verdict->detail : NULL));
  json_array_append_new(report->rules, entry);
}

static int finish_report(const check_report *report) {
  const size_t *counts = report->counts;
  bool conforms = !counts[CHECK_FAILED] && !counts[CHECK_NOT_RUN];
  int exit_status = conforms ? COMMAND_DONE : COMMAND_ANSWER_NO;
  if (!report->rules) {
    printf("%zu passed, %zu failed, %zu skipped", counts[CHECK_PASSED], counts[CHECK_FAILED],
           counts[CHECK_SKIPPED]);
    if (counts[CHECK_NOT_RUN]) printf(", %zu not run", counts[CHECK_NOT_RUN]);
    putchar('\n');
    return exit_status;
  }
  const check_identity *identity = &report->identity;
  json_t *document =
      json_pack("{s:o, s:I, s:o, s:o, s:b, s:I, s:I, s:I, s:I, s:O}", "backend",
                command_json_text(identity->backend), "device", (json_int_t)identity->index, "name",
                command_json_text(identity->info.name), "architecture",
                command_json_text(identity->info.architecture), "conforms", conforms, "passed",
                (json_int_t)counts[CHECK_PASSED], "failed", (json_int_t)counts[CHECK_FAILED],
                "skipped", (json_int_t)counts[CHECK_SKIPPED], "not_run",
                (json_int_t)counts[CHECK_NOT_RUN], "rules", report->rules);
  return command_print_json(document, exit_status);
}

static int run_rules(const check_plan *plan) {
  struct stat file;
  if (plan->plugin && stat(plan->plugin, &file) != 0) {
    return command_fail(
        pdrt_fail(PDRT_IO_ERROR, "cannot read %s: %s", plan->plugin, strerror(errno)));
  }
  check_report report = {.rules = command_wants_json() ? json_array() : NULL};
  pdrt_status status = check_run(plan, record, &report);
  int exit_status = status == PDRT_OK ? finish_report(&report) : command_fail(status);
  json_decref(report.rules);
  return exit_status;
}

int command_check(int argc, char **argv) {
  check_request request = parse_request(argc, argv);
  check_plan *plan = &request.plan;
  plan->rule_count = 0;
  plan->rules = calloc(rule_count(), sizeof *plan->rules);
  if (!plan->rules) return command_fail(pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory"));
  for (size_t i = 0; rule_at(i); i++) {
    if (is_chosen(&request, rule_at(i))) plan->rules[plan->rule_count++] = rule_at(i);
  }
  int exit_status = request.list ? list_rules(plan) : run_rules(plan);
  free(plan->rules);
  return exit_status;
}

#include "command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_JSON = 0x7000 };

static bool wants_json;

/* argp and getopt print their messages and exit. Under --json, what they print is held here, for
 * the exit handler to put into a document. */
static struct {
  FILE *stream, *real_stdout, *real_stderr;
  char *text;
  size_t length;
} captured;

static _Noreturn void exit_out_of_memory(void) {
  static const char document[] =
      "{\"error\": {\"status\": \"PDRT_OUT_OF_HOST_MEMORY\", \"message\": \"out of memory\"}}";
  if (wants_json) puts(document);
  fputs("pdrt: out of memory\n", stderr);
  fflush(stdout);
  _exit(COMMAND_ANSWER_NO);
}

static void *allocate_or_exit(size_t bytes) {
  void *address = malloc(bytes);
  if (!address) exit_out_of_memory();
  return address;
}

static void start_capture(void) {
  captured.stream = open_memstream(&captured.text, &captured.length);
  if (!captured.stream) exit_out_of_memory();
  captured.real_stdout = stdout;
  captured.real_stderr = stderr;
  stdout = stderr = captured.stream;
}

/* The caller frees the result. */
static char *end_capture(void) {
  stdout = captured.real_stdout;
  stderr = captured.real_stderr;
  if (fclose(captured.stream) != 0) exit_out_of_memory();
  captured.stream = NULL;
  return captured.text;
}

static void report_captured(int exit_status) {
  char *text = end_capture();
  if (exit_status == COMMAND_DONE) {
    command_print_json(json_pack("{s:o}", "text", command_json_text(text)), exit_status);
  } else {
    fputs(text, stderr);
    text[strcspn(text, "\n")] = '\0';
    json_t *error = command_json_error(PDRT_INVALID_ARGUMENT, text);
    command_print_json(json_pack("{s:o}", "error", error), exit_status);
  }
  free(text);
}

static void finish_output(int exit_status, void *unused) {
  (void)unused;
  if (captured.stream) report_captured(exit_status);
  errno = EIO;
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fprintf(stderr, "pdrt: cannot write to standard output: %s\n", strerror(errno));
    _exit(COMMAND_BAD_INPUT);
  }
}

void command_start(void) {
  argp_err_exit_status = COMMAND_BAD_INPUT;
  json_set_alloc_funcs(allocate_or_exit, free);
  if (on_exit(finish_output, NULL) != 0) exit_out_of_memory();
}

/* Bad usage may come before --json on the line, where argp never reaches it. */
static bool mentions_json(int argc, char **argv) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
    if (strcmp(argv[i], "--json") == 0) return true;
  }
  return false;
}

static error_t parse_shared_option(int key, char *argument, struct argp_state *state) {
  (void)argument;
  if (key == ARGP_KEY_INIT) {
    state->child_inputs[0] = state->input;
  } else if (key == OPTION_JSON) {
    wants_json = true;
  } else {
    return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

void command_parse(const struct argp *parser, unsigned flags, int argc, char **argv, void *input) {
  static const struct argp_option options[] = {
      {"json", OPTION_JSON, NULL, 0, "Print one JSON document and nothing else", -1}, {0}};
  const struct argp_child children[] = {{parser}, {0}};
  const struct argp shared = {options, parse_shared_option, .children = children};
  if (wants_json || mentions_json(argc, argv)) start_capture();
  error_t error = argp_parse(&shared, argc, argv, flags, NULL, input);
  if (captured.stream) free(end_capture());
  if (error) exit(command_fail(pdrt_fail(PDRT_INVALID_ARGUMENT, "%s", strerror(error))));
}

bool command_wants_json(void) {
  return wants_json;
}

static int exit_status_of(pdrt_status status) {
  switch (status) {
    case PDRT_INVALID_ARGUMENT:
    case PDRT_OUT_OF_RANGE:
    case PDRT_TYPE_MISMATCH:
    case PDRT_SHAPE_MISMATCH:
    case PDRT_SYNTAX_ERROR:
    case PDRT_ALREADY_EXISTS:
    case PDRT_LIMIT_EXCEEDED:
    case PDRT_IO_ERROR:
      return COMMAND_BAD_INPUT;
    default:
      return COMMAND_ANSWER_NO;
  }
}

void command_print_error(void) {
  fflush(stdout);
  fprintf(stderr, "pdrt: %s\n", pdrt_last_error());
}

int command_fail(pdrt_status status) {
  command_print_error();
  if (!wants_json) return exit_status_of(status);
  json_t *error = command_json_error(status, pdrt_last_error());
  return command_print_json(json_pack("{s:o}", "error", error), exit_status_of(status));
}

/* The length of the UTF-8 character that starts `text`, or 0 if none does. */
static size_t character_length(const char *text) {
  enum { LONGEST = 4 };
  for (size_t length = 1; length <= LONGEST && text[length - 1]; length++) {
    json_t *valid = json_stringn(text, length);
    json_decref(valid);
    if (valid) return length;
  }
  return 0;
}

json_t *command_json_text(const char *text) {
  static const char replacement[] = "\xef\xbf\xbd";
  if (!text) return json_null();
  json_t *string = json_string(text);
  if (string) return string;

  char *repaired = allocate_or_exit(strlen(text) * strlen(replacement) + 1);
  char *end = repaired;
  while (*text) {
    size_t length = character_length(text);
    end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
    text += length ? length : 1;
  }
  string = json_stringn(repaired, (size_t)(end - repaired));
  free(repaired);
  return string;
}

json_t *command_json_error(pdrt_status status, const char *message) {
  return json_pack("{s:s, s:o}", "status", pdrt_status_name(status), "message",
                   command_json_text(message));
}

int command_print_json(json_t *document, int exit_status) {
  if (!document) {
    exit_status = COMMAND_ANSWER_NO;
    document = json_pack("{s:o}", "error",
                         command_json_error(PDRT_INTERNAL_ERROR, "the result has no JSON form"));
  }
  json_dumpf(document, stdout, JSON_INDENT(2));
  putchar('\n');
  json_decref(document);
  return exit_status;
}

static void log_to_stderr(void *user, pdrt_log_level level, const char *message) {
  (void)user;
  fprintf(stderr, "pdrt: %s: %s\n", pdrt_log_level_name(level), message);
}

pdrt_status command_create_runtime(const pdrt_setting *settings, size_t setting_count,
                                   pdrt_runtime **out_runtime) {
  pdrt_runtime_options options = {.struct_size = sizeof options,
                                  .settings = settings,
                                  .setting_count = setting_count,
                                  .log = log_to_stderr};
  return pdrt_runtime_create(&options, out_runtime);
}

command_bytes_text command_format_bytes(uint64_t bytes) {
  static const char prefixes[] = "KMGTPE";
  command_bytes_text result;
  if (bytes < 1024) {
    snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
    return result;
  }
  double amount = (double)bytes / 1024;
  const char *prefix = prefixes;
  for (; amount >= 1024; prefix++) amount /= 1024;
  snprintf(result.text, sizeof result.text, "%.2f %ciB", amount, *prefix);
  return result;
}

uint64_t command_parse_bytes(const char *flag, const char *text, const struct argp_state *state) {
  uint64_t bytes = 0;
  if (pdrt_parse_bytes(text, &bytes) != PDRT_OK) {
    argp_error(state, "%s: %s", flag, pdrt_last_error());
  }
  if (bytes > INT64_MAX) argp_error(state, "%s: %s is past the limit of 2^63 - 1", flag, text);
  return bytes;
}

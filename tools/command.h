/* What the subcommands of pdrt share: exit statuses, parsing, errors and JSON. */
#ifndef PDRT_TOOLS_COMMAND_H
#define PDRT_TOOLS_COMMAND_H

#include <argp.h>
#include <jansson.h>
#include <pdrt/pdrt.h>

enum {
  COMMAND_DONE = 0,
  COMMAND_ANSWER_NO = 1, /* a failed check, no fit, no device */
  COMMAND_BAD_INPUT = 2  /* bad usage or input, or output that could not be written */
};

/* The subcommands, each with a line in main.c. argv[0] is such as "pdrt info", and the result is
 * the exit status. They need not check writes to standard output: that is done at exit. */
int command_info(int argc, char **argv);
int command_plan(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_check(int argc, char **argv);

/* Runs argp_parse, with --json added to the parser's options. Exits after --help, and after bad
 * usage, which a parser reports with argp_error. */
void command_parse(const struct argp *parser, unsigned flags, int argc, char **argv, void *input);

/* Whether --json was given. Standard output must then get one JSON document and nothing else. */
bool command_wants_json(void);

/* Prints pdrt_last_error() on standard error, after what standard output holds so far. */
void command_print_error(void);

/* Reports pdrt_last_error() on standard error, and under --json also as {"error": ...}. Returns the
 * exit status that suits `status`. For a message of your own, pass the result of pdrt_fail. */
int command_fail(pdrt_status status);

/* A JSON string, with U+FFFD for each byte that is not UTF-8. NULL gives null. */
json_t *command_json_text(const char *text);

/* {"status": "PDRT_...", "message": ...} */
json_t *command_json_error(pdrt_status status, const char *message);

/* Prints and releases `document`, and returns `exit_status`. Jansson's calls need no checks for
 * memory, since running out ends the command. A NULL document is reported as an error. */
int command_print_json(json_t *document, int exit_status);

/* Creates a runtime whose log goes to standard error. */
pdrt_status command_create_runtime(const pdrt_setting *settings, size_t setting_count,
                                   pdrt_runtime **out_runtime);

typedef struct command_bytes_text {
  char text[16];
} command_bytes_text;

/* Such as "512 B" or "1.50 GiB". The result's `text` lasts to the end of the calling statement. */
command_bytes_text command_format_bytes(uint64_t bytes);

/* Reads the byte count of a flag, or ends the program as bad usage. */
uint64_t command_parse_bytes(const char *flag, const char *text, const struct argp_state *state);

/* Called once, before any of the above. */
void command_start(void);

#endif

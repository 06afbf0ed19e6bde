/* inih finds the sections and keys. Its handling of indents, comments and long lines differs
 * between builds, and on Debian follows variables that the host may set. So it is fed lines that
 * every configuration reads alike, and each value is taken from the whole line. */
#include "plugin/conf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host_memory.h"
#include "base/parse.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct parser {
  char *unread;
  char *line;
  int line_number;
  pdrt_conf_visitor visit;
  void *user;
  pdrt_status status;
} parser;

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool starts_comment(const char *text) {
  return *text == '#' || *text == ';';
}

/* Text copied from a web page has them. From the first quote on, they are meant. */
static void replace_no_break_spaces(char *line) {
  char *read = line, *write = line;
  while (*read && *read != '"' && *read != '\'') {
    bool matches = starts_with(read, NO_BREAK_SPACE);
    *write++ = matches ? ' ' : *read;
    read += matches ? strlen(NO_BREAK_SPACE) : 1;
  }
  memmove(write, read, strlen(read) + 1);
}

static char *take_line(parser *state) {
  char *line = state->unread;
  char *end = line + strcspn(line, "\r\n");
  state->unread = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
  *end = '\0';
  state->line_number++;
  /* Joining files leaves a mark at the start of any line. */
  if (starts_with(line, BYTE_ORDER_MARK)) line += strlen(BYTE_ORDER_MARK);
  replace_no_break_spaces(line);
  return pdrt_trim(line);
}

static char *feed_line(char *buffer, int capacity, void *user) {
  parser *state = user;
  if (state->status != PDRT_OK || !*state->unread) return NULL;
  state->line = take_line(state);
  const char *after_section = state->line[0] == '[' ? strchr(state->line, ']') : NULL;
  if (after_section) {
    after_section += 1 + strspn(after_section + 1, " \t");
    if (*after_section && !starts_comment(after_section)) {
      state->status = pdrt_fail(PDRT_SYNTAX_ERROR, "'%.100s' needs its own line", after_section);
      return NULL;
    }
  }
  snprintf(buffer, (size_t)capacity, "%.*s\n", starts_comment(state->line) ? 0 : capacity - 2,
           state->line);
  return buffer;
}

static pdrt_status unquote(char *text, char **out_value) {
  char *closing = strchr(text + 1, text[0]);
  if (!closing) return pdrt_fail(PDRT_SYNTAX_ERROR, "the quote in %.100s is not closed", text);
  const char *rest = pdrt_trim(closing + 1);
  if (*rest && !starts_comment(rest)) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "'%.100s' follows the closing quote", rest);
  }
  *closing = '\0';
  *out_value = text + 1;
  return PDRT_OK;
}

/* `text` follows the separator. A comment starts only after a space. */
static pdrt_status read_value(char *text, char **out_value) {
  char *start = text + strspn(text, " \t");
  if (*start == '"' || *start == '\'') return unquote(start, out_value);
  char *end = text;
  while (*end && !((*end == ' ' || *end == '\t') && starts_comment(end + 1))) end++;
  *end = '\0';
  *out_value = pdrt_trim(text);
  return PDRT_OK;
}

static pdrt_status fail_malformed(void) {
  return pdrt_fail(PDRT_SYNTAX_ERROR, "expected '[backend]', 'key = value' or '# comment'");
}

static pdrt_status visit_key(parser *state, const char *section, const char *key) {
  char *separator = strpbrk(state->line, "=:");
  if (!separator || !*key) return fail_malformed();
  if (!*section) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "the key '%s' needs a [backend] line above it", key);
  }
  if (strlen(key) > PDRT_CONF_MAX_KEY_BYTES) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the key is longer than %d bytes",
                     PDRT_CONF_MAX_KEY_BYTES);
  }
  char *value;
  PDRT_TRY(read_value(separator + 1, &value));
  char plain_section[PDRT_CONF_MAX_KEY_BYTES + 1];
  char plain_key[PDRT_CONF_MAX_KEY_BYTES + 1];
  snprintf(plain_section, sizeof plain_section, "%s", section);
  snprintf(plain_key, sizeof plain_key, "%s", key);
  return state->visit(state->user, pdrt_lower(pdrt_trim(plain_section)), pdrt_lower(plain_key),
                      value);
}

static int handle_key(void *user, const char *section, const char *key, const char *cut_value) {
  (void)cut_value;
  parser *state = user;
  if (key) state->status = visit_key(state, section, key);
  return state->status == PDRT_OK;
}

static pdrt_status parse(const char *path, char *text, pdrt_conf_visitor visit, void *user) {
  parser state = {.unread = text, .visit = visit, .user = user};
  int first_bad_line = ini_parse_stream(feed_line, &state, handle_key, &state);
  if (first_bad_line < 0) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "no room to parse %s", path);
  if (first_bad_line && (state.status == PDRT_OK || first_bad_line < state.line_number)) {
    state.status = fail_malformed();
    state.line_number = first_bad_line;
  }
  if (state.status == PDRT_OK) return PDRT_OK;
  return pdrt_fail(state.status, "%s:%d: %s", path, state.line_number, pdrt_last_error());
}

static pdrt_status fail_to_read(const char *path) {
  return pdrt_fail(PDRT_IO_ERROR, "cannot read %s: %s", path, strerror(errno));
}

/* The caller frees `*out_text`, even after a failure. */
static pdrt_status read_text(const char *path, int file, char **out_text) {
  struct stat facts;
  if (fstat(file, &facts) != 0) return fail_to_read(path);
  if (S_ISCHR(facts.st_mode)) {
    facts.st_size = 0; /* a link to /dev/null switches a file off */
  } else if (!S_ISREG(facts.st_mode)) {
    return pdrt_fail(PDRT_IO_ERROR, "%s is not a file", path);
  }
  if (facts.st_size > PDRT_CONF_MAX_FILE_BYTES) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "%s has %lld bytes, and the limit is %d", path,
                     (long long)facts.st_size, PDRT_CONF_MAX_FILE_BYTES);
  }
  *out_text = pdrt_host_allocate((size_t)facts.st_size + 1);
  if (!*out_text) return PDRT_OUT_OF_HOST_MEMORY;
  ssize_t length = TEMP_FAILURE_RETRY(read(file, *out_text, (size_t)facts.st_size));
  if (length < 0) return fail_to_read(path);
  if (memchr(*out_text, '\0', (size_t)length)) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "%s holds zero bytes, as UTF-16 does; save it as UTF-8",
                     path);
  }
  return PDRT_OK;
}

pdrt_status pdrt_conf_file_read(const char *path, pdrt_conf_visitor visit, void *user) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return fail_to_read(path);
  char *text = NULL;
  pdrt_status status = read_text(path, file, &text);
  close(file);
  if (status == PDRT_OK) status = parse(path, text, visit, user);
  pdrt_host_free(text);
  return status;
}

#include "csv_reader.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char delimiters[] = ",;\t";

/* The fields of one row, as libcsv hands them over. */
typedef struct record {
  struct csv_parser parser;
  char *text; /* the fields one after another, each with its terminator */
  size_t length, field_count;
  bool ended, has_content;
} record;

typedef struct reader {
  FILE *stream;
  const csv_format *format;
  size_t line_number;
  char *line;
  size_t line_length;
  size_t capacity; /* of the line, and of the record's text */
  record record;
  csv_row row;
  size_t positions[CSV_MAX_COLUMNS]; /* of the columns that are present */
  size_t header_fields;
} reader;

static void add_field(void *field, size_t length, void *user) {
  record *self = user;
  const char *text = field;
  for (; length && isspace((unsigned char)text[0]); length--) text++;
  while (length && isspace((unsigned char)text[length - 1])) length--;
  if (length) memcpy(self->text + self->length, text, length);
  self->length += length;
  self->text[self->length++] = '\0';
  self->field_count++;
  self->has_content |= length != 0;
}

static void end_record(int terminator, void *user) {
  (void)terminator;
  ((record *)user)->ended = true;
}

static void clear_record(record *self) {
  self->length = self->field_count = 0;
  self->ended = self->has_content = false;
}

/* For a row of that many bytes with its line ends. Its fields never take more. */
static pdrt_status make_room(reader *self, size_t bytes) {
  if (bytes <= self->capacity) return PDRT_OK;
  if (bytes > CSV_MAX_ROW_BYTES) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the row is longer than the limit of %d bytes",
                     CSV_MAX_ROW_BYTES);
  }
  size_t capacity = bytes < CSV_MAX_ROW_BYTES / 2 ? 2 * bytes : CSV_MAX_ROW_BYTES;
  char *line = realloc(self->line, capacity);
  if (line) self->line = line;
  char *text = line ? realloc(self->record.text, capacity) : NULL;
  if (!text) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory");
  self->record.text = text;
  self->capacity = capacity;
  return PDRT_OK;
}

/* Reads a line with its end as "\n", or one of length 0 at the end of the file. */
static pdrt_status read_line(reader *self) {
  self->line_number++;
  self->line_length = 0;
  int byte;
  while ((byte = getc_unlocked(self->stream)) != EOF && byte != '\n' && byte != '\r') {
    if (!byte) {
      return pdrt_fail(PDRT_SYNTAX_ERROR,
                       "a zero byte: this is not text, or it is UTF-16; save it "
                       "as CSV in UTF-8");
    }
    PDRT_TRY(make_room(self, self->line_length + 2));
    self->line[self->line_length++] = (char)byte;
  }
  if (byte == '\r') {
    int next = getc_unlocked(self->stream);
    if (next != '\n') ungetc(next, self->stream);
  }
  if (ferror(self->stream)) return pdrt_fail(PDRT_IO_ERROR, "cannot read: %s", strerror(errno));
  if (byte != EOF || self->line_length) self->line[self->line_length++] = '\n';
  return PDRT_OK;
}

static bool parse(record *self, const char *text, size_t length) {
  return csv_parse(&self->parser, text, length, add_field, end_record, self) == length;
}

static const char *name_in(const csv_column *column, const char *field) {
  for (size_t i = 0; i < CSV_MAX_NAMES && column->names[i]; i++) {
    if (strcasecmp(field, column->names[i]) == 0) return column->names[i];
  }
  return NULL;
}

/* How well the current line does as a header. */
typedef struct header_match {
  size_t required_found;
  const char *missing, *repeated;
} header_match;

static header_match match_header(reader *self, char delimiter) {
  static const char mark[] = "\xef\xbb\xbf";
  size_t skipped = self->line_length >= 3 && memcmp(self->line, mark, 3) == 0 ? 3 : 0;
  record *header = &self->record;
  clear_record(header);
  csv_set_delim(&header->parser, (unsigned char)delimiter);
  parse(header, self->line + skipped, self->line_length - skipped);
  csv_fini(&header->parser, NULL, NULL, NULL);
  self->header_fields = header->field_count;

  header_match match = {0};
  for (size_t i = 0; i < self->format->column_count; i++) {
    const csv_column *column = &self->format->columns[i];
    self->row.headings[i] = NULL;
    const char *field = header->text;
    for (size_t position = 0; position < header->field_count; position++) {
      const char *name = name_in(column, field);
      field += strlen(field) + 1;
      if (!name) continue;
      if (self->row.headings[i]) match.repeated = column->names[0];
      self->row.headings[i] = name;
      self->positions[i] = position;
    }
    if (column->required && self->row.headings[i]) match.required_found++;
    if (column->required && !self->row.headings[i] && !match.missing) {
      match.missing = column->names[0];
    }
  }
  return match;
}

/* The header is the first line that has every required column under some delimiter. Failing that,
 * the message is about the line that came closest. */
static pdrt_status read_header(reader *self) {
  header_match closest = {.missing = self->format->columns[0].names[0]};
  size_t closest_line = 1;
  while (self->line_number <= CSV_MAX_TITLE_LINES) {
    self->row.line = self->line_number + 1;
    PDRT_TRY(read_line(self));
    if (!self->line_length) break;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
      header_match match = match_header(self, *delimiter);
      if (!match.missing && !match.repeated) return PDRT_OK;
      if (!match.missing) {
        return pdrt_fail(PDRT_SYNTAX_ERROR, "the header has two columns for '%s'", match.repeated);
      }
      if (match.required_found <= closest.required_found) continue;
      closest = match;
      closest_line = self->line_number;
    }
  }
  self->row.line = closest_line;
  return pdrt_fail(PDRT_SYNTAX_ERROR, "%s column '%s'",
                   closest.required_found ? "the header has no" : "there is no header with the",
                   closest.missing);
}

/* A row may stop before optional columns, and may have empty fields past the header's. */
static pdrt_status deliver_row(reader *self, void *user) {
  const record *fields = &self->record;
  const csv_format *format = self->format;
  for (size_t i = 0; i < format->column_count; i++) self->row.fields[i] = "";
  const char *field = fields->text;
  for (size_t position = 0; position < fields->field_count; position++) {
    if (position >= self->header_fields && *field) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "the row has %zu fields, but the header has %zu",
                       fields->field_count, self->header_fields);
    }
    for (size_t i = 0; i < format->column_count; i++) {
      if (self->row.headings[i] && self->positions[i] == position) self->row.fields[i] = field;
    }
    field += strlen(field) + 1;
  }
  for (size_t i = 0; i < format->column_count; i++) {
    if (format->columns[i].required && !*self->row.fields[i]) {
      return pdrt_fail(PDRT_SYNTAX_ERROR, "the row has no %s", self->row.headings[i]);
    }
  }
  return format->take_row(user, &self->row);
}

/* Leaves the record without `ended` at the end of the file. */
static pdrt_status read_record(reader *self) {
  clear_record(&self->record);
  self->row.line = self->line_number + 1;
  for (size_t bytes = 0; !self->record.ended;) {
    PDRT_TRY(read_line(self));
    if (!self->line_length) {
      return bytes ? pdrt_fail(PDRT_SYNTAX_ERROR, "a quote is never closed") : PDRT_OK;
    }
    bytes += self->line_length;
    PDRT_TRY(make_room(self, bytes));
    if (!parse(&self->record, self->line, self->line_length)) {
      return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "%s",
                       csv_strerror(csv_error(&self->record.parser)));
    }
  }
  return PDRT_OK;
}

static pdrt_status read_rows(reader *self, void *user) {
  PDRT_TRY(make_room(self, 1));
  PDRT_TRY(read_header(self));
  for (;;) {
    PDRT_TRY(read_record(self));
    if (!self->record.ended) return PDRT_OK;
    if (self->record.has_content) PDRT_TRY(deliver_row(self, user));
  }
}

const char *csv_file_name(const char *path) {
  return strcmp(path, "-") == 0 ? "standard input" : path;
}

pdrt_status csv_read(const char *path, const csv_format *format, void *user) {
  FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
  if (!stream) return pdrt_fail(PDRT_IO_ERROR, "cannot open %s: %s", path, strerror(errno));
  reader self = {stream, format};
  csv_init(&self.record.parser, CSV_REPALL_NL);
  csv_set_blk_size(&self.record.parser, 1 << 16);
  pdrt_status status = read_rows(&self, user);
  csv_free(&self.record.parser);
  free(self.record.text);
  free(self.line);
  if (stream != stdin) fclose(stream);
  if (status == PDRT_OK) return PDRT_OK;
  return pdrt_fail(status, "%s, line %zu: %s", csv_file_name(path), self.row.line,
                   pdrt_last_error());
}

/* Such as the ".0" that a table of floats writes. Three zeros may be a separator of thousands. */
static bool is_zero_fraction(const char *text) {
  if (*text != '.') return false;
  size_t zeros = strspn(text + 1, "0");
  return !text[1 + zeros] && zeros != 3;
}

pdrt_status csv_integer(const csv_row *row, size_t column, int64_t least, int64_t *out_value) {
  const char *text = row->fields[column], *name = row->headings[column];
  char *end;
  errno = 0;
  int64_t value = strtoll(text, &end, 10);
  if (end == text || (*end && !is_zero_fraction(end))) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "%s '%.64s' is not a whole number in plain digits", name,
                     text);
  }
  if (errno) return pdrt_fail(PDRT_OUT_OF_RANGE, "%s %.64s overflows 64 bits", name, text);
  if (value < least) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "%s %" PRId64 " is %sless than %" PRId64, name, value,
                     value < 0 && least >= 0 ? "negative, and may not be " : "", least);
  }
  *out_value = value;
  return PDRT_OK;
}

void csv_write_field(FILE *stream, const char *text) {
  if (strpbrk(text, ",\"\r\n")) {
    csv_fwrite(stream, text, strlen(text));
  } else {
    fputs(text, stream);
  }
}

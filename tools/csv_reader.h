/* Reads the named columns of a CSV file as people save it: with a byte order mark, any line ends,
 * empty rows, spaces, quotes, commas, semicolons or tabs, and a title above the header. */
#ifndef PDRT_TOOLS_CSV_READER_H
#define PDRT_TOOLS_CSV_READER_H

#include <pdrt/status.h>
#include <stdio.h>

enum {
  CSV_MAX_COLUMNS = 16, /* that a format names; a file may have others, which are ignored */
  CSV_MAX_NAMES = 3,
  CSV_MAX_ROW_BYTES = 1 << 24,
  CSV_MAX_TITLE_LINES = 100
};

typedef struct csv_column {
  const char *names[CSV_MAX_NAMES]; /* the usual one first; they match in any case */
  bool required;
} csv_column;

/* Its texts last until the function that receives it returns. */
typedef struct csv_row {
  size_t line;                           /* from 1 */
  const char *headings[CSV_MAX_COLUMNS]; /* which of its names each column has; NULL if absent */
  const char *fields[CSV_MAX_COLUMNS];   /* without outer spaces; "" if absent */
} csv_row;

typedef struct csv_format {
  const csv_column *columns;
  size_t column_count;
  pdrt_status (*take_row)(void *user, const csv_row *row);
} csv_format;

/* Reads `path`, or standard input for "-". The message of any failure, take_row's included, begins
 * with the file and the line. */
pdrt_status csv_read(const char *path, const csv_format *format, void *user);

/* The name of `path` in messages. */
const char *csv_file_name(const char *path);

/* Reads a field as a whole number of at least `least`, failing with the column and the text. */
pdrt_status csv_integer(const csv_row *row, size_t column, int64_t least, int64_t *out_value);

/* Writes a field, in quotes if it needs them. */
void csv_write_field(FILE *stream, const char *text);

#endif

#include "plan_table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "csv_reader.h"

enum { ID, LOWER, UPPER, SIZE, ALIGNMENT, OFFSET, HINT, GAPS, COLUMN_COUNT };

static const csv_column columns[COLUMN_COUNT] = {[ID] = {{"id", "buffer", "buffer_id"}, true},
                                                 [LOWER] = {{"lower", "start", "begin"}, true},
                                                 [UPPER] = {{"upper", "end"}, true},
                                                 [SIZE] = {{"size"}, true},
                                                 [ALIGNMENT] = {{"alignment"}},
                                                 [OFFSET] = {{"offset"}},
                                                 [HINT] = {{"hint"}},
                                                 [GAPS] = {{"gaps"}}};

static pdrt_status out_of_memory(void) {
  pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory");
  return PDRT_OUT_OF_HOST_MEMORY;
}

/* Under the heading `end`, the last moment of a buffer or a gap belongs to it. */
static pdrt_status make_exclusive(const csv_row *row, int64_t *upper) {
  if (strcmp(row->headings[UPPER], "end") != 0) return PDRT_OK;
  if (*upper == INT64_MAX) return pdrt_fail(PDRT_OUT_OF_RANGE, "end %" PRId64 " overflows", *upper);
  ++*upper;
  return PDRT_OK;
}

/* Reads two numbers around `separator`, and moves `*text` past them. */
static bool scan_range(const char **text, char separator, int64_t *out_first, int64_t *out_second) {
  char *middle, *end;
  errno = 0;
  *out_first = strtoll(*text, &middle, 10);
  if (middle == *text || *middle != separator) return false;
  *out_second = strtoll(middle + 1, &end, 10);
  *text = end;
  return end != middle + 1 && !errno;
}

static pdrt_status scan_gap(const char **text, pdrt_packing_gap *out_gap) {
  const char *start = *text;
  int64_t from = 0, to = 0;
  bool valid = scan_range(text, '-', &out_gap->lower, &out_gap->upper);
  if (valid && **text == '@') {
    ++*text;
    valid = scan_range(text, ':', &from, &to) && from >= 0 && to >= 0;
  }
  if (!valid || (**text && **text != ' ')) {
    return pdrt_fail(PDRT_SYNTAX_ERROR, "the gap '%.*s' is not like 4-9 or 4-9@0:256",
                     (int)strcspn(start, " "), start);
  }
  out_gap->keep_from = (uint64_t)from;
  out_gap->keep_to = (uint64_t)to;
  *text += strspn(*text, " ");
  return PDRT_OK;
}

static int compare_gaps(const void *left, const void *right) {
  const pdrt_packing_gap *a = left, *b = right;
  if (a->lower != b->lower) return a->lower < b->lower ? -1 : 1;
  return (a->upper > b->upper) - (a->upper < b->upper);
}

static pdrt_status read_gaps(const csv_row *row, pdrt_packing_buffer *buffer) {
  const char *text = row->fields[GAPS];
  if (!*text) return PDRT_OK;
  size_t most = 1;
  for (const char *next = text; *next; next++) most += next[0] == ' ' && next[1] != ' ';
  pdrt_packing_gap *gaps = calloc(most, sizeof *gaps);
  if (!gaps) return out_of_memory();
  buffer->gaps = gaps;
  for (; *text; buffer->gap_count++) {
    PDRT_TRY(scan_gap(&text, &gaps[buffer->gap_count]));
    PDRT_TRY(make_exclusive(row, &gaps[buffer->gap_count].upper));
  }
  qsort(gaps, buffer->gap_count, sizeof *gaps, compare_gaps);
  return PDRT_OK;
}

/* Leaves `*value` alone if the field is empty. */
static pdrt_status read_optional(const csv_row *row, size_t column, int64_t least, int64_t *value) {
  return *row->fields[column] ? csv_integer(row, column, least, value) : PDRT_OK;
}

static pdrt_status read_buffer(const csv_row *row, pdrt_packing_buffer *buffer) {
  int64_t size, alignment = 1, offset = 0;
  PDRT_TRY(csv_integer(row, LOWER, INT64_MIN, &buffer->lower));
  PDRT_TRY(csv_integer(row, UPPER, INT64_MIN, &buffer->upper));
  PDRT_TRY(make_exclusive(row, &buffer->upper));
  PDRT_TRY(csv_integer(row, SIZE, 0, &size));
  PDRT_TRY(read_optional(row, ALIGNMENT, 1, &alignment));
  PDRT_TRY(read_optional(row, OFFSET, 0, &offset));
  buffer->size = (uint64_t)size;
  buffer->alignment = (uint64_t)alignment;
  buffer->offset = (uint64_t)offset;
  buffer->pinned = *row->fields[OFFSET] != '\0';
  PDRT_TRY(read_gaps(row, buffer));
  return pdrt_packing_buffer_validate(buffer);
}

static pdrt_status make_room(plan_table *table) {
  if (table->count == PDRT_PACKING_MAX_COUNT) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "there are more than the limit of %zu buffers",
                     PDRT_PACKING_MAX_COUNT);
  }
  if (table->count < table->capacity) return PDRT_OK;
  size_t capacity = table->capacity ? 2 * table->capacity : 256;
  pdrt_packing_buffer *buffers = reallocarray(table->buffers, capacity, sizeof *buffers);
  if (!buffers) return out_of_memory();
  table->buffers = buffers;
  plan_label *labels = reallocarray(table->labels, capacity, sizeof *labels);
  if (!labels) return out_of_memory();
  table->labels = labels;
  table->capacity = capacity;
  return PDRT_OK;
}

static pdrt_status take_row(void *user, const csv_row *row) {
  plan_table *table = user;
  PDRT_TRY(make_room(table));
  pdrt_packing_buffer *buffer = &table->buffers[table->count];
  plan_label *label = &table->labels[table->count++];
  *buffer = (pdrt_packing_buffer){0};
  *label = (plan_label){strdup(row->fields[ID]), row->line, -1};
  if (!label->id) return out_of_memory();
  PDRT_TRY(read_optional(row, HINT, INT64_MIN, &label->hint));
  PDRT_TRY(read_buffer(row, buffer));
  table->total_bytes += buffer->size + buffer->alignment - 1;
  if (table->total_bytes <= PDRT_PACKING_MAX_BYTES) return PDRT_OK;
  return pdrt_fail(PDRT_LIMIT_EXCEEDED, "the sizes so far add up past the limit of 2^62 bytes");
}

static int compare_labels(const void *left, const void *right) {
  const plan_label *a = left, *b = right;
  int order = strcmp(a->id, b->id);
  return order ? order : (a->line > b->line) - (a->line < b->line);
}

static pdrt_status check_ids(const char *path, const plan_table *table) {
  if (!table->count) return PDRT_OK;
  plan_label *sorted = calloc(table->count, sizeof *sorted);
  if (!sorted) return out_of_memory();
  memcpy(sorted, table->labels, table->count * sizeof *sorted);
  qsort(sorted, table->count, sizeof *sorted, compare_labels);
  size_t repeat = 0;
  for (size_t i = 1; i < table->count; i++) {
    if (strcmp(sorted[i - 1].id, sorted[i].id) != 0) continue;
    if (!repeat || sorted[i].line < sorted[repeat].line) repeat = i;
  }
  if (repeat) {
    pdrt_fail(PDRT_ALREADY_EXISTS, "%s, line %zu: the id '%.200s' is already on line %zu",
              csv_file_name(path), sorted[repeat].line, sorted[repeat].id, sorted[repeat - 1].line);
  }
  free(sorted);
  return repeat ? PDRT_ALREADY_EXISTS : PDRT_OK;
}

/* A spreadsheet's last row may add up the others, and would double the height. */
static pdrt_status check_for_total(const char *path, const plan_table *table) {
  if (table->count < 3) return PDRT_OK;
  size_t last = table->count - 1;
  uint64_t sum = 0;
  for (size_t i = 0; i < last; i++) sum += table->buffers[i].size;
  const plan_label *label = &table->labels[last];
  if (table->buffers[last].size != sum || strcasecmp(label->id, "total") != 0) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT,
                   "%s, line %zu: '%.200s' looks like the sum of the rows above; delete it, or "
                   "rename it if it is a buffer",
                   csv_file_name(path), label->line, label->id);
}

pdrt_status plan_table_read(const char *path, plan_table *table) {
  static const csv_format format = {columns, COLUMN_COUNT, take_row};
  PDRT_TRY(csv_read(path, &format, table));
  PDRT_TRY(check_for_total(path, table));
  return check_ids(path, table);
}

static void write_gaps(const pdrt_packing_buffer *buffer, FILE *stream) {
  putc(',', stream);
  for (size_t i = 0; i < buffer->gap_count; i++) {
    const pdrt_packing_gap *gap = &buffer->gaps[i];
    fprintf(stream, "%s%" PRId64 "-%" PRId64, i ? " " : "", gap->lower, gap->upper);
    if (gap->keep_to) fprintf(stream, "@%" PRIu64 ":%" PRIu64, gap->keep_from, gap->keep_to);
  }
}

void plan_table_write(const plan_table *table, const uint64_t *offsets, FILE *stream) {
  bool alignments = false, hints = false, gaps = false;
  for (size_t i = 0; i < table->count; i++) {
    alignments |= table->buffers[i].alignment != 1;
    hints |= table->labels[i].hint >= 0;
    gaps |= table->buffers[i].gap_count != 0;
  }
  fprintf(stream, "id,lower,upper,size%s%s%s,offset\n", alignments ? ",alignment" : "",
          hints ? ",hint" : "", gaps ? ",gaps" : "");
  for (size_t i = 0; i < table->count; i++) {
    const pdrt_packing_buffer *buffer = &table->buffers[i];
    csv_write_field(stream, table->labels[i].id);
    fprintf(stream, ",%" PRId64 ",%" PRId64 ",%" PRIu64, buffer->lower, buffer->upper,
            buffer->size);
    if (alignments) fprintf(stream, ",%" PRIu64, buffer->alignment);
    if (hints) fprintf(stream, ",%" PRId64, table->labels[i].hint < 0 ? -1 : table->labels[i].hint);
    if (gaps) write_gaps(buffer, stream);
    fprintf(stream, ",%" PRIu64 "\n", offsets[i]);
  }
}

void plan_table_free(plan_table *table) {
  for (size_t i = 0; i < table->count; i++) {
    free(table->labels[i].id);
    free((void *)table->buffers[i].gaps);
  }
  free(table->labels);
  free(table->buffers);
}
